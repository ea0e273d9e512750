"""A stored run's report."""

from fastapi import Response
from fastapi.concurrency import run_in_threadpool

from app import pages
from app.context import Context
from db import blobs, runs
from db.tables import Run
from whyfit.diagnosis.records import Diagnosis
from whyfit.figures import Metrics
from whyfit.record import Json
from whyfit.report.contents import Facts, Relative
from whyfit.spec import patch


async def report(service: Context, run_id: str, is_served: bool) -> Response:
    facts = await run_in_threadpool(_facts, service, run_id, is_served)
    files = [await run_in_threadpool(service.result, run_id, name) for name in (blobs.MODEL, blobs.HELD_OUT)]
    reply = await service.bounded.report(facts, *files)
    reply.headers.update(pages.HEADERS)
    return reply


def _facts(service: Context, run_id: str, is_served: bool) -> Facts:
    with service.database.read() as session:
        run = runs.succeeded(session, run_id)
        relatives = {each.id: each for each in runs.relatives(session, run)}
        return Facts(
            resolved=run.resolved,
            diagnosis=Diagnosis(**run.diagnosis or {}),
            metrics=Metrics(**runs.metrics(session, run) | {"epochs": []}),
            warnings=run.warnings,
            run_id=run.id,
            relatives=[_relative(each, relatives.get(each.parent or ""), run) for each in relatives.values()],
            is_served=is_served,
        )


def _relative(run: Run, parent: Run | None, reported: Run) -> Relative:
    return Relative(
        id=run.id,
        name=run.resolved["name"],
        parent=run.parent,
        change=_change(parent, run) if parent else {},
        status=run.status,
        verdict=run.verdict,
        metric=run.resolved["metric"],
        is_comparable=all(run.resolved[name] == reported.resolved[name] for name in ("dataset", "target", "metric")),
        **run.scores or {},
    )


def _change(parent: Run, run: Run) -> Json:
    """A run that checks or continues its parent has a spec of its own."""
    return run.spec if runs.origin_id(run.spec) == parent.id else patch.between(parent.spec, run.spec)
