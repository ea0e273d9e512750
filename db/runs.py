"""Queries on runs, as callers see them. What workers do to them is in `leases`."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, bindparam, func, insert, or_, select, update
from sqlalchemy.orm import Session

from db import deliveries, events, listing
from db.errors import ConflictError, QueueFullError
from db.tables import UNFINISHED, Delivery, Event, FoldMetric, Installation, Run, RunDataset, Tag, now

MOST_RELATIVES = 30

_LATEST_EVENT = select(func.max(Event.number)).where(Event.run_number == Run.number).scalar_subquery()
_STATES = select(Run.id, Run.status, _LATEST_EVENT).where(Run.id.in_(bindparam("ids", expanding=True)))
_ONE_AT_A_TIME = select(Installation.id).with_for_update()
_QUEUED = select(func.count()).where(Run.status == "queued")


def dataset_ids(spec: dict[str, Any]) -> list[str]:
    """Those that it trains on, in order."""
    return [spec["dataset"]] if isinstance(spec["dataset"], str) else spec["dataset"]


def origin_id(spec: dict[str, Any]) -> str | None:
    """The run whose model it checks or goes on training."""
    return spec.get("check") or spec.get("continue_from")


def hold(session: Session, run_id: str) -> Run:
    """Keeps it from being deleted until the transaction ends."""
    return listing.find(session, Run, select(Run).with_for_update(read=True), run_id)


def require_room(session: Session, most: int) -> None:
    """For one more run in the queue. The room is kept until the transaction ends."""
    session.connection().execute(_ONE_AT_A_TIME)
    if session.connection().scalars(_QUEUED).one() >= most:
        raise QueueFullError(f"The queue is full, with {most:,} runs waiting. Try again later, or cancel some.")


def create(
    session: Session,
    run_id: str,
    spec: dict[str, Any],
    resolved: dict[str, Any],
    parent: str | None,
    warnings: Sequence[str] = (),
) -> Run:
    derived = {"warnings": list(warnings), "queue": resolved["device"], "test_dataset_id": resolved["test_dataset"]}
    run = Run(id=run_id, spec=spec, resolved=resolved, parent=parent, **derived)
    session.add(run)
    session.flush()
    uses = [{"run_number": run.number, "dataset_id": each} for each in dataset_ids(resolved)]
    session.connection().execute(insert(RunDataset), uses)
    session.add_all(Tag(run_number=run.number, tag=tag) for tag in set(resolved["tags"]))
    if resolved.get("webhook") is not None:
        session.add(Delivery(run_number=run.number))
    events.add(session, [run.number], events.of_change({"status": run.status}))
    return run


def get(session: Session, run_id: str) -> Run:
    return listing.find(session, Run, select(Run), run_id)


def succeeded(session: Session, run_id: str) -> Run:
    run = get(session, run_id)
    if run.status in UNFINISHED:
        raise ConflictError("run_unfinished", f'The run is {run.status}. Try again, or send "Prefer: wait=60".')
    if run.status == "cancelled":
        raise ConflictError("run_cancelled", "The run was cancelled, so it has no result. Rerun it.")
    if run.error:
        raise ConflictError("run_failed", f"The run failed ({run.error['code']}): {run.error['message']}")
    return run


def unfinished(session: Session, among: Collection[str]) -> dict[str, int]:
    """The number of each one's latest event, by its id."""
    states = session.connection().execute(_STATES, {"ids": list(among)})
    return {run_id: latest for run_id, status, latest in states if status in UNFINISHED}


def count_by_status(session: Session) -> dict[str, int]:
    return dict(session.execute(select(Run.status, func.count()).group_by(Run.status)).all())


def backlog(session: Session) -> list[tuple[str, int, datetime]]:
    """Each queue that holds runs, how many, and when the oldest was made."""
    query = select(Run.queue, func.count(), func.min(Run.created_at)).where(Run.status == "queued").group_by(Run.queue)
    return [(queue, count, oldest) for queue, count, oldest in session.execute(query)]


def waiting(session: Session, among: Collection[str]) -> list[tuple[str, str]]:
    """The id and the queue of each that is queued, oldest first."""
    query = select(Run.id, Run.queue).where(Run.id.in_(among), Run.status == "queued").order_by(Run.number)
    return [(run_id, queue) for run_id, queue in session.execute(query)]


def change(session: Session, *conditions: ColumnElement[bool], **values: Any) -> dict[str, int]:
    """Updates the runs that meet the conditions, with an event if their status changes. Their numbers, by id."""
    changing = update(Run).where(*conditions).values(values).returning(Run.id, Run.number)
    changed = dict(session.connection().execute(changing).all())
    events.add(session, changed.values(), events.of_change(values))
    if changed and "finished_at" in values:
        deliveries.fall_due(session, changed.values())
    return changed


def page(
    session: Session, limit: int, cursor: int | None, tag: str | None, dataset_id: str | None, **equal: str | None
) -> tuple[Sequence[Run], str | None]:
    query = select(Run).filter_by(**{name: value for name, value in equal.items() if value is not None})
    order = Run.number
    if tag is not None:
        query, order = query.join(Tag).where(Tag.tag == tag), Tag.run_number
    if dataset_id is not None:
        query, order = query.join(RunDataset).where(RunDataset.dataset_id == dataset_id), RunDataset.run_number
    return listing.page(session, Run, query, limit, cursor, order)


def relatives(session: Session, run: Run) -> list[Run]:
    """Itself, its nearest forebears, and the latest runs that come from any of them. Oldest first."""
    found = [run]
    while len(found) < MOST_RELATIVES // 2 and (
        parent := session.scalar(select(Run).filter_by(id=found[-1].parent or ""))
    ):
        found.append(parent)
    newest = found
    while newest and (room := MOST_RELATIVES - len(found)):
        unseen = Run.parent.in_(each.id for each in newest), Run.id.not_in(each.id for each in found)
        newest = list(session.scalars(select(Run).where(*unseen).order_by(Run.number.desc()).limit(room)))
        found = [*found, *newest]
    return sorted(found, key=lambda each: each.number)


def metrics(session: Session, run: Run) -> dict[str, Any]:
    query = select(FoldMetric.__table__).where(FoldMetric.run_number == run.number).order_by("repeat", "fold")
    return {**(run.metrics or {}), "folds": [dict(fold) for fold in session.execute(query).mappings()]}


def cancel(session: Session, run_id: str) -> Run:
    """A finished run stays as it is. A worker finds out at its next heartbeat."""
    run = get(session, run_id)
    ended = {"status": "cancelled", "stage": "cancelled", "finished_at": now()}
    change(session, Run.id == run_id, Run.status.in_(UNFINISHED), **ended)
    session.refresh(run)
    return run


def delete(session: Session, run_id: str) -> None:
    run = listing.find(session, Run, select(Run).with_for_update(), run_id)
    uses = or_(*(Run.resolved[field].as_string() == run_id for field in ("check", "continue_from")))
    if run.status == "succeeded" and (
        user := session.scalar(select(Run.id).where(Run.status.in_(UNFINISHED), uses).limit(1))
    ):
        raise ConflictError("run_in_use", f'The unfinished run "{user}" needs this run\'s model. Wait, or cancel it.')
    session.delete(run)
