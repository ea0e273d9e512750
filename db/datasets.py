"""Queries on datasets."""

from collections.abc import Sequence

from sqlalchemy import or_, select
from sqlalchemy.orm import Session, undefer_group

from db import listing
from db.errors import ConflictError
from db.tables import UNFINISHED, Dataset, Run, RunDataset

_WHOLE = select(Dataset).options(undefer_group("profile"))


def get(session: Session, dataset_id: str) -> Dataset:
    return listing.find(session, Dataset, _WHOLE, dataset_id)


def hold(session: Session, dataset_id: str) -> Dataset:
    """Keeps it from being deleted until the transaction ends."""
    return listing.find(session, Dataset, select(Dataset).with_for_update(read=True), dataset_id)


def page(session: Session, limit: int, cursor: int | None) -> tuple[Sequence[Dataset], str | None]:
    return listing.page(session, Dataset, _WHOLE, limit, cursor)


def latest(session: Session, count: int) -> Sequence[Dataset]:
    """Without their profiles."""
    return listing.page(session, Dataset, select(Dataset), count, None)[0]


def delete(session: Session, dataset_id: str) -> None:
    dataset = listing.find(session, Dataset, select(Dataset).with_for_update(), dataset_id)
    trains = select(RunDataset).where(RunDataset.run_number == Run.number, RunDataset.dataset_id == dataset_id)
    uses = or_(trains.exists(), Run.test_dataset_id == dataset_id)
    if run_id := session.scalar(select(Run.id).where(Run.status.in_(UNFINISHED), uses).limit(1)):
        raise ConflictError("dataset_in_use", f'The unfinished run "{run_id}" needs this dataset. Wait, or cancel it.')
    session.delete(dataset)
