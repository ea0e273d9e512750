"""What workers do to runs. Each change of state is one conditional update."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, insert, select
from sqlalchemy.orm import Session

from db import events, runs
from db.tables import CPU, GPU, FoldMetric, Run, now

MOST_LOST_LEASES = 3
MOST_RESENT = 1000


@dataclass(frozen=True)
class Lease:
    run_id: str
    attempt: int
    seconds: float


def claim(session: Session, run_id: str, seconds: float, queues: Sequence[str] = (CPU,)) -> tuple[Lease, Run] | None:
    """None if the run is not waiting in those queues: messages may come twice, or after a cancellation."""
    values = {"status": "running", "stage": "starting", "fraction": 0.0, "attempt": Run.attempt + 1}
    times = {"started_at": now(), "lease_until": now() + timedelta(seconds=seconds)}
    if not runs.change(session, Run.id == run_id, Run.status == "queued", Run.queue.in_(queues), **values, **times):
        return None
    run = runs.get(session, run_id)
    return Lease(run_id, run.attempt, seconds), run


def renew(session: Session, lease: Lease, stage: str, fraction: float, news: Sequence[events.News] = ()) -> bool:
    """False once the run has been cancelled, deleted or given to another worker."""
    until = now() + timedelta(seconds=lease.seconds)
    if (number := _while_held(session, lease, lease_until=until, stage=stage, fraction=fraction)) is not None:
        events.add(session, [number], news)
    return number is not None


def succeed(session: Session, lease: Lease, report: dict[str, Any]) -> bool:
    metrics, diagnosis = dict(report["metrics"]), report["diagnosis"]
    folds = metrics.pop("folds")
    number = _while_held(
        session,
        lease,
        status="succeeded",
        stage="finished",
        fraction=1.0,
        finished_at=now(),
        verdict=diagnosis["verdict"],
        scores=diagnosis["scores"],
        **(report | {"metrics": metrics}),
    )
    if number is not None:
        session.connection().execute(insert(FoldMetric), [{"run_number": number, **fold} for fold in folds])
        return True
    # A commit may go through though its answer is lost, and then be tried again.
    return bool(
        session.scalar(select(Run.number).filter_by(id=lease.run_id, attempt=lease.attempt, status="succeeded"))
    )


def fail(session: Session, lease: Lease, code: str, message: str) -> bool:
    return _while_held(session, lease, **_failure(code, message)) is not None


def hand_back(session: Session, lease: Lease) -> bool:
    return _while_held(session, lease, **_waiting()) is not None


def retry(session: Session, lease: Lease) -> bool:
    """Hands the run back as if its lease were lost, unless that has happened too often."""
    lost = Run.lost_leases + 1
    return _while_held(session, lease, lost < MOST_LOST_LEASES, lost_leases=lost, **_waiting()) is not None


def reclaim(session: Session) -> list[str]:
    """Puts the runs whose workers have gone silent back in the queue, a bounded number of times."""
    lapsed, lost = (Run.status == "running", Run.lease_until < now()), Run.lost_leases + 1
    message = f"Its worker died during the last of its {MOST_LOST_LEASES} tries. Check the workers' logs and memory."
    runs.change(session, *lapsed, lost >= MOST_LOST_LEASES, **_failure("worker_lost", message))
    return list(runs.change(session, *lapsed, lost_leases=lost, **_waiting()))


def overdue(session: Session, queues: Sequence[str], before: datetime) -> list[str]:
    """The waiting runs whose last message was sent before then. They are due another."""
    waiting = Run.status == "queued", Run.queue.in_(queues), Run.enqueued_at < before
    first = select(Run.number).where(*waiting).order_by(Run.enqueued_at, Run.number).limit(MOST_RESENT)
    return list(runs.change(session, *waiting, Run.number.in_(first.correlate(None)), enqueued_at=now()))


def leave_gpu_queue(session: Session) -> list[str]:
    """Once no GPU worker is left: fails the runs that asked for one, and gives those that moved to the CPU queue."""
    waiting, moved = (Run.status == "queued", Run.queue == GPU), []
    message = 'No GPU worker is alive any more. Start one and rerun, or rerun with {"device": "cpu"}.'
    for run in session.scalars(select(Run).where(*waiting).order_by(Run.number)).all():
        if run.spec.get("device") == GPU:
            runs.change(session, Run.id == run.id, *waiting, **_failure("no_gpu_worker", message))
        else:
            on_cpu = {"queue": CPU, "resolved": run.resolved | {"device": CPU}, "enqueued_at": now()}
            moved += [*runs.change(session, Run.id == run.id, *waiting, **on_cpu)]
    return moved


def _while_held(session: Session, lease: Lease, *conditions: ColumnElement[bool], **values: Any) -> int | None:
    held = Run.id == lease.run_id, Run.status == "running", Run.attempt == lease.attempt
    return runs.change(session, *held, *conditions, **values).get(lease.run_id)


def _waiting() -> dict[str, Any]:
    return {"status": "queued", "stage": "queued", "fraction": 0.0, "started_at": None, "enqueued_at": now()}


def _failure(code: str, message: str) -> dict[str, Any]:
    return {"status": "failed", "stage": "failed", "finished_at": now(), "error": {"code": code, "message": message}}
