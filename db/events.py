"""What has happened to a run, in order."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import insert, select
from sqlalchemy.orm import Session

from db.tables import UNFINISHED, Event, Run

News = tuple[str, dict[str, Any]]
"""An event's type and data."""

PAGE = 1000


def add(session: Session, run_numbers: Iterable[int], news: Sequence[News]) -> None:
    """The same events for each of the runs."""
    if rows := [{"run_number": run, "type": kind, "data": data} for run in run_numbers for kind, data in news]:
        session.connection().execute(insert(Event), rows)


def of_change(values: dict[str, Any]) -> list[News]:
    """The event for a change to a run's row, if it sets the status."""
    told: dict[str, Any] = {name: values[name] for name in ("status", "verdict", "error") if name in values}
    return [("status", told)] if "status" in told else []


def after(session: Session, run_id: str, number: int) -> tuple[Sequence[Event], bool]:
    """A page of events, and whether more may follow."""
    run = session.execute(select(Run.number, Run.status).filter_by(id=run_id)).first()
    if run is None:
        return [], False
    query = select(Event).where(Event.run_number == run.number, Event.number > number)
    found = session.scalars(query.order_by(Event.number).limit(PAGE)).all()
    return found, len(found) == PAGE or run.status in UNFINISHED
