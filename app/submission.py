"""From a spec to a queued run."""

from collections.abc import Iterator
from contextlib import contextmanager

from pydantic import Field
from sqlalchemy.orm import Session

from app.context import Context
from app.idempotency import Once
from db import datasets, runs
from db.errors import NotFoundError
from db.tables import Run, new_id
from whyfit.errors import DataError, SpecError
from whyfit.record import Json
from whyfit.spec import memory
from whyfit.spec.fields import Datasets, Spec
from whyfit.spec.parsing import parse
from whyfit.spec.plan import Plan
from workers import logs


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
    if spec.webhook is not None:
        from app import webhooks  # and with it an HTTP client

        webhooks.allowed(spec.webhook, context.settings)
    memory.check(plan, lambda: context.most_memory(plan.device))
    return plan.resolved()


def dry_run(context: Context, document: Json) -> Json:
    resolved = check(context, document)
    with context.database.read() as session:
        _hold_datasets(session, resolved)
    return resolved


def submit(context: Context, document: Json, parent: str | None, key: str | None) -> Run:
    once, made = Once(context.database, key, document), []
    if (run_id := once.earlier()) is None:
        resolved, new = check(context, document), new_id()

        def write(session: Session) -> None:
            runs.require_room(session, context.settings.max_queued)
            _hold_datasets(session, resolved)
            made.append(runs.create(session, new, document, resolved, parent))

        run_id = once.make(new, write)
    logs.also_about(run_id=run_id)
    if not made:
        return context.run(run_id)
    context.queue.enqueue(run_id, made[0].queue)
    return made[0]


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
