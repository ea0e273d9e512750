"""Webhooks that are still to be delivered. Each falls due in the transaction that ends its run."""

from collections.abc import Collection
from datetime import timedelta

from sqlalchemy import bindparam, delete, func, select, update
from sqlalchemy.orm import Session

from db.tables import Delivery, Run, now

_OF_RUNS = update(Delivery).where(Delivery.run_number.in_(bindparam("numbers", expanding=True)))


def fall_due(session: Session, run_numbers: Collection[int]) -> None:
    session.connection().execute(_OF_RUNS, {"numbers": list(run_numbers), "due_at": now()})


def due(session: Session, most: int) -> list[int]:
    query = select(Delivery.run_number).where(Delivery.due_at <= now()).order_by(Delivery.due_at)
    return list(session.scalars(query.limit(most)))


def claim(session: Session, run_number: int, seconds: float) -> tuple[Run, int] | None:
    """The run and the count of tries, unless another process was first. It falls due again after so long."""
    claiming = update(Delivery).where(Delivery.run_number == run_number, Delivery.due_at <= now())
    claiming = claiming.values(due_at=now() + timedelta(seconds=seconds), tries=Delivery.tries + 1)
    tries = session.connection().scalar(claiming.returning(Delivery.tries))
    return None if tries is None else (session.get_one(Run, run_number), tries)


def close(session: Session, run_number: int) -> None:
    # SQLite may have given a deleted run's number to a new one.
    session.execute(delete(Delivery).where(Delivery.run_number == run_number, Delivery.tries > 0))


def postpone(session: Session, run_number: int, seconds: float) -> None:
    tried = update(Delivery).where(Delivery.run_number == run_number, Delivery.tries > 0)
    session.connection().execute(tried.values(due_at=now() + timedelta(seconds=seconds)))


def count(session: Session) -> int:
    return session.scalars(select(func.count(Delivery.due_at))).one()
