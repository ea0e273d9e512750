"""Queries on runs, as callers see them. What workers do to them is in `leases`."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import ColumnElement, bindparam, select, update
from sqlalchemy.orm import Session

from db import events, listing
from db.errors import ConflictError
from db.tables import UNFINISHED, FoldMetric, Run, RunDataset, Tag, new_id, now

_STILL_GOING = select(Run.id).where(Run.id.in_(bindparam("ids", expanding=True)), Run.status.in_(UNFINISHED))


def dataset_ids(spec: dict[str, Any]) -> list[str]:
    """Those that it trains on, in order."""
    return [spec["dataset"]] if isinstance(spec["dataset"], str) else spec["dataset"]


def create(session: Session, spec: dict[str, Any], resolved: dict[str, Any], parent: str | None) -> Run:
    derived = {"queue": resolved["device"], "test_dataset_id": resolved["test_dataset"]}
    run = Run(id=new_id(), spec=spec, resolved=resolved, parent=parent, **derived)
    session.add(run)
    session.flush()
    session.add_all(RunDataset(run_number=run.number, dataset_id=each) for each in dataset_ids(resolved))
    session.add_all(Tag(run_number=run.number, tag=tag) for tag in set(resolved["tags"]))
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


def unfinished(session: Session, among: Collection[str]) -> set[str]:
    return set(session.connection().scalars(_STILL_GOING, {"ids": list(among)}))


def waiting(session: Session, among: Collection[str]) -> list[tuple[str, str]]:
    """The id and the queue of each that is queued, oldest first."""
    query = select(Run.id, Run.queue).where(Run.id.in_(among), Run.status == "queued").order_by(Run.number)
    return [(run_id, queue) for run_id, queue in session.execute(query)]


def change(session: Session, *conditions: ColumnElement[bool], **values: Any) -> dict[str, int]:
    """Updates the runs that meet the conditions, with an event if their status changes. Their numbers, by id."""
    changing = update(Run).where(*conditions).values(values).returning(Run.id, Run.number)
    changed = dict(session.connection().execute(changing).all())
    events.add(session, changed.values(), events.of_change(values))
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
    session.delete(listing.find(session, Run, select(Run).with_for_update(), run_id))
