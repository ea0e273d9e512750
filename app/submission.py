"""From a spec to a queued run."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from pydantic import Field
from sqlalchemy.orm import Session

from app import parents
from app.context import Context
from app.idempotency import Once
from app.replies import DryRunReply
from db import datasets, runs
from db.errors import ConflictError, NotFoundError
from db.tables import CPU, Run, new_id
from whyfit.errors import DataError, SpecError
from whyfit.record import Json
from whyfit.spec import memory
from whyfit.spec.cost import cost, warnings_of
from whyfit.spec.fields import Datasets, Labels, Spec
from whyfit.spec.parsing import parse
from whyfit.spec.plan import Plan
from workers import logs

CHECK_SECONDS = 3600


class RunSpec(Spec):
    """What to train, on what, and how to judge it."""

    dataset: Datasets = Field(description="A list is stacked by column name.")


def check(context: Context, document: Json) -> tuple[Json, Plan | None]:
    """The spec with its defaults filled in and, if it trains, its plan."""
    if "check" in document:
        return _of_a_check(context, parse(parents.CheckSpec, document)), None
    # The target and the family of a model that goes on training are its parent's, so the plan checks those.
    spec = parse(RunSpec, {"target": ""} | document | {"model": {}} if document.get("continue_from") else document)
    ids = runs.dataset_ids(document)
    if repeated := next((each for each in ids if ids.count(each) > 1), None):
        detail = f'The dataset "{repeated[:80]}" is listed twice, so its rows would be held out and trained on at once.'
        raise SpecError(f"{detail} List it once.", "/dataset")
    with _named_by("dataset"):
        profile = context.profile(*ids)
    with _named_by("continue_from"):
        parent = None if spec.continue_from is None else parents.parent(context, spec.continue_from)
    plan = Plan.of(document, profile, context.has_gpu, parent.inheritance(profile) if parent else None)
    if spec.test_dataset is not None:
        with _named_by("test_dataset"):
            test = context.profile(spec.test_dataset)
        plan.check_test(test)
    _check_webhook(context, spec)
    memory.check(plan, lambda: context.most_memory(plan.device))
    return plan.resolved(), plan


def _of_a_check(context: Context, spec: parents.CheckSpec) -> Json:
    parent = parents.parent(context, spec.check)
    with _named_by("dataset"):
        profile = context.profile(spec.dataset)
    try:
        parent.plan().check_test(profile)
    except SpecError as error:
        raise SpecError(
            str(error).replace("test dataset", "dataset").replace(", or ignore it", ""), "/dataset"
        ) from None
    _check_webhook(context, spec)
    unused = {"continue_from": None, "device": CPU, "time_limit": CHECK_SECONDS}
    return context.run(spec.check).resolved | unused | spec.model_dump() | {"test_dataset": spec.dataset}


def _check_webhook(context: Context, spec: Labels) -> None:
    if spec.webhook is not None:
        from app import webhooks  # and with it an HTTP client

        webhooks.allowed(spec.webhook, context.settings)


def dry_run(context: Context, document: Json) -> DryRunReply:
    resolved, plan = check(context, document)
    with context.database.read() as session:
        _hold_datasets(session, resolved)
    return DryRunReply(spec=document, resolved=resolved, estimate=plan and cost(plan, context.most_cores(plan.device)))


def submit(context: Context, document: Json, parent: str | None, key: str | None) -> Run:
    once, made = Once(context.database, key, document), []
    if (run_id := once.earlier()) is None:
        (resolved, plan), new = check(context, document), new_id()
        warnings = warnings_of(plan, partial(context.most_cores, plan.device)) if plan else []

        def write(session: Session) -> None:
            runs.require_room(session, context.settings.max_queued)
            _hold_datasets(session, resolved)
            origin = runs.hold(session, found).id if (found := runs.origin_id(resolved)) else None
            made.append(runs.create(session, new, document, resolved, parent or origin, warnings))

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
    except (NotFoundError, DataError, ConflictError) as error:
        raise SpecError(str(error), f"/{field}") from None
