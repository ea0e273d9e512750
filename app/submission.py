"""From a spec to a queued run."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.orm import Session

from app.context import Context
from db import datasets, runs
from db.errors import NotFoundError
from db.tables import Run
from whyfit.errors import SpecError
from whyfit.record import Json
from whyfit.spec.fields import Spec
from whyfit.spec.parsing import parse
from whyfit.spec.plan import Plan


class RunSpec(Spec):
    """What to train, on what, and how to judge it."""

    dataset: str


def check(context: Context, document: Json) -> Json:
    """The spec with its defaults filled in."""
    spec = parse(RunSpec, document)
    with _named_by("dataset"):
        plan = Plan.of(document, context.profile(spec.dataset), context.has_gpu)
    if spec.test_dataset is not None:
        with _named_by("test_dataset"):
            plan.check_test(context.profile(spec.test_dataset))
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
    for field in ("dataset", "test_dataset"):
        if resolved[field] is not None:
            with _named_by(field):
                datasets.hold(session, resolved[field])


@contextmanager
def _named_by(field: str) -> Iterator[None]:
    try:
        yield
    except NotFoundError as error:
        raise SpecError(str(error), f"/{field}") from None
