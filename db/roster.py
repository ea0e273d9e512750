"""Which workers are alive, and what they have."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from db.tables import GPU, Worker, now

FORGOTTEN_AFTER = timedelta(days=1)


def report(session: Session, worker: Worker, seconds: float) -> None:
    """It counts as alive for so long."""
    session.merge(worker).alive_until = now() + timedelta(seconds=seconds)
    session.flush()


def forget_the_long_dead(session: Session) -> None:
    session.execute(delete(Worker).where(Worker.alive_until < now() - FORGOTTEN_AFTER))


def alive(session: Session, since: datetime | None = None) -> Sequence[Worker]:
    """Now, or at any time since then."""
    return session.scalars(select(Worker).where(Worker.alive_until > (since or now())).order_by("started_at")).all()


def has_gpu(session: Session, since: datetime | None = None) -> bool:
    return any(GPU in worker.queues for worker in alive(session, since))


def most_cores(session: Session, queue: str) -> int | None:
    return max((worker.cores for worker in alive(session) if queue in worker.queues), default=None)


def most_memory(session: Session, queue: str) -> int | None:
    """Of any worker that is alive and takes that queue. None if there is none."""
    return max((worker.memory for worker in alive(session) if queue in worker.queues and worker.memory), default=None)
