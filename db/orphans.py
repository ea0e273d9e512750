"""Files that no row names, as a process leaves when it dies between a commit and its files.

To a wrong or an empty database every file looks like an orphan. So each database leaves its mark on the blobs that it
is opened with, and nothing is removed from blobs that bear another's."""

import logging
import re
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import select

from db.blobs import Blobs
from db.database import Database
from db.tables import ID, UNFINISHED, Dataset, Installation, Listed, Run
from whyfit.errors import WhyfitError

YOUNG_SECONDS = 3600
"""An upload has no row until it has all come."""
MOST_AT_ONCE = 50
"""A death leaves one or two."""
BATCH = 1000

log = logging.getLogger(__name__)


def mark(database: Database, blobs: Blobs) -> None:
    own, owners = _identity(database), blobs.folders_in(blobs.owners)
    if own in owners:
        return
    known = [] if owners else [row is not None for table in (Dataset, Run) for _, row in _rows(database, blobs, table)]
    with database.read() as session:
        has_datasets = session.scalar(select(Dataset.id).limit(1)) is not None
    if has_datasets and not any(row for _, row in _rows(database, blobs, Dataset)):
        raise WhyfitError(
            "The database has datasets, but none of their files is here. Check WHYFIT_DATA_DIR and WHYFIT_STORAGE_URL. "
            f"If the files are lost for good, make the folder owners/{own} among the blobs."
        )
    for name in [own] if all(known) else ["unknown", own]:
        folder = blobs.owners / name
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "README").write_text("A database uses these files. Orphans are removed only if it is the only one.\n")
        blobs.flush(folder)


def remove(database: Database, blobs: Blobs) -> None:
    if (owners := blobs.folders_in(blobs.owners)) != [own := _identity(database)]:
        advice = "Orphans stay, as another database may need them. Once none does, keep only %s in owners/, of %s."
        log.warning(advice, own, owners)
        return
    old = [folder for folder in _orphans(database, blobs) if blobs.written_at(folder) < time.time() - YOUNG_SECONDS]
    if len(old) > MOST_AT_ONCE:
        log.warning("%d folders have no row, as when a database is older than its files. None is removed.", len(old))
        return
    for folder in old:
        log.info("Removing the orphan %s", folder.relative_to(blobs.root))
        blobs.remove(folder)


def _orphans(database: Database, blobs: Blobs) -> Iterator[Path]:
    yield from (blobs.dataset(name) for name, row in _rows(database, blobs, Dataset) if row is None)
    for name, run in _rows(database, blobs, Run, Run.status, Run.attempt):
        if run is None or run.status not in ("succeeded", *UNFINISHED):
            yield blobs.run(name)
        elif run.status == "succeeded" and run.attempt > 1:
            attempts = (blobs.run(name) / each for each in blobs.folders_in(blobs.run(name)))
            yield from (each for each in attempts if each != blobs.attempt(name, run.attempt))


def _rows(database: Database, blobs: Blobs, table: type[Listed], *columns: Any) -> Iterator[tuple[str, Any]]:
    """Each of the table's folders, with its row or None."""
    names: Sequence[str] = [
        name for name in blobs.folders_in(blobs.root / table.__tablename__) if re.fullmatch(ID, name)
    ]
    for batch in (names[at : at + BATCH] for at in range(0, len(names), BATCH)):
        with database.read() as session:
            rows = {row.id: row for row in session.execute(select(table.id, *columns).where(table.id.in_(batch)))}
        yield from ((name, rows.get(name)) for name in batch)


def _identity(database: Database) -> str:
    with database.read() as session:
        return session.scalars(select(Installation.id)).one()
