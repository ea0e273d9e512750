"""From a spec to a queued run."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import Field
from sqlalchemy.orm import Session

from app.context import Context
from db import datasets, runs
from db.errors import NotFoundError
from db.tables import Run
from whyfit.errors import DataError, SpecError
from whyfit.record import Json
from whyfit.spec.fields import Datasets, Spec
from whyfit.spec.parsing import parse
from whyfit.spec.plan import Plan


class RunSpec(Spec):
    """What to train, on what, and how to judge it."""

    dataset: Datasets = Field(description="A list is stacked by column name.")


def check(context: Context, document: Json) -> Json:
    """The spec with its defaults filled in."""
    spec = parse(RunSpec, document)
    ids = runs.dataset_ids(document)
    if repeated := next((each for each in ids if ids.count(each) > 1), None):
        detail = f'The dataset "{repeated[:80]}" is listed twice, so its rows would be held out and trained on at once.'
        raise SpecError(f"{detail} List it once.", "/dataset")
    with _named_by("dataset"):
        profile = context.profile(*ids)
    plan = Plan.of(document, profile, context.has_gpu)
    if spec.test_dataset is not None:
        with _named_by("test_dataset"):
            test = context.profile(spec.test_dataset)
        plan.check_test(test)
    return plan.resolved()


def dry_run(context: Context, document: Json) -> Json:
    resolved = check(context, document)
    with context.database.read() as session:
        _hold_datasets(session, resolved)
    return resolved


def submit(context: Context, document: Json, parent: str | None) -> Run:
    resolved = check(context, document)
    with context.database.write() as session:
        _hold_datasets(session, resolved)
        run = runs.create(session, document, resolved, parent)
    context.queue.enqueue(run.id, run.queue)
    return run


def _hold_datasets(session: Session, resolved: Json) -> None:
    """Their profiles are cached, and may outlive them."""
    for field, ids in {"dataset": runs.dataset_ids(resolved), "test_dataset": [resolved["test_dataset"]]}.items():
        with _named_by(field):
            for each in filter(None, ids):
                datasets.hold(session, each)


@contextmanager
def _named_by(field: str) -> Iterator[None]:
    try:
        yield
    except (NotFoundError, DataError) as error:
        raise SpecError(str(error), f"/{field}") from None
