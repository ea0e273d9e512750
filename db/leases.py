"""What workers do to runs. Each change of state is one conditional update."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import insert, select, update
from sqlalchemy.orm import Session

from db.tables import FoldMetric, Run, now

MOST_LOST_LEASES = 3


@dataclass(frozen=True)
class Lease:
    run_id: str
    attempt: int
    seconds: float


def claim(session: Session, run_id: str, seconds: float) -> tuple[Lease, Run] | None:
    """None if the run is not waiting: messages may come twice, or after a cancellation."""
    values = {"status": "running", "stage": "starting", "fraction": 0.0, "attempt": Run.attempt + 1}
    waiting = update(Run).where(Run.id == run_id, Run.status == "queued")
    times = {"started_at": now(), "lease_until": now() + timedelta(seconds=seconds)}
    run = session.scalar(waiting.values(**values, **times).returning(Run))
    return run and (Lease(run_id, run.attempt, seconds), run)


def renew(session: Session, lease: Lease, stage: str, fraction: float) -> bool:
    """False once the run has been cancelled, deleted or given to another worker."""
    until = now() + timedelta(seconds=lease.seconds)
    return _while_held(session, lease, lease_until=until, stage=stage, fraction=fraction) is not None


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


def fail(session: Session, lease: Lease, code: str, message: str) -> None:
    _while_held(session, lease, **_failure(code, message))


def hand_back(session: Session, lease: Lease) -> bool:
    return _while_held(session, lease, **_waiting()) is not None


def reclaim(session: Session) -> list[str]:
    """Puts the runs whose workers have gone silent back in the queue, a bounded number of times."""
    lapsed = update(Run).where(Run.status == "running", Run.lease_until < now())
    message = f"Its worker died {MOST_LOST_LEASES} times while running it. Check the workers' logs and memory."
    session.execute(lapsed.where(Run.lost_leases + 1 >= MOST_LOST_LEASES).values(_failure("worker_lost", message)))
    return list(session.scalars(lapsed.values(lost_leases=Run.lost_leases + 1, **_waiting()).returning(Run.id)))


def overdue(session: Session, before: datetime) -> list[str]:
    """The waiting runs whose last message was sent before then, oldest first. They are due another."""
    waiting = update(Run).where(Run.status == "queued", Run.enqueued_at < before)
    return [
        run_id for _, run_id in sorted(session.execute(waiting.values(enqueued_at=now()).returning(Run.number, Run.id)))
    ]


def _while_held(session: Session, lease: Lease, **values: Any) -> int | None:
    held = update(Run).where(Run.id == lease.run_id, Run.status == "running", Run.attempt == lease.attempt)
    return session.connection().scalar(held.values(values).returning(Run.number))


def _waiting() -> dict[str, Any]:
    return {"status": "queued", "stage": "queued", "fraction": 0.0, "started_at": None, "enqueued_at": now()}


def _failure(code: str, message: str) -> dict[str, Any]:
    return {"status": "failed", "stage": "failed", "finished_at": now(), "error": {"code": code, "message": message}}
