import os

import pytest

from db import leases, orphans, runs
from db.blobs import Blobs
from db.database import Database
from db.settings import Settings
from db.tables import Dataset, Run
from whyfit.errors import WhyfitError

RESOLVED = {"dataset": "d", "test_dataset": None, "tags": [], "device": "cpu"}


def plant(*folders):
    for folder in folders:
        folder.mkdir(parents=True)
        (folder / "file").touch()
        for path in (folder / "file", folder, folder.parent):
            os.utime(path, (0, 0))
    return folders


def test_only_old_files_that_no_row_names_are_removed(database, tmp_path):
    orphans.mark(database, blobs := Blobs(tmp_path / "blobs"))
    done, going, failed, gone, dataset, arriving = (letter * 24 for letter in "abcdef")
    with database.write() as session:
        session.add(Dataset(id=dataset, rows=1, format="csv", options={}, columns=[], preview=[], notes=[]))
        for run_id in (done, going, failed):
            runs.create(session, run_id, {}, RESOLVED, None)
        leases.claim(session, going, 60)
        runs.change(session, Run.id == done, status="succeeded", attempt=2)
        runs.change(session, Run.id == failed, status="failed", attempt=1)
    kept = plant(
        blobs.attempt(done, 2), blobs.run(going) / "1.drafts", *map(blobs.dataset, (dataset, arriving, "mine"))
    )
    lost = plant(blobs.attempt(done, 1), blobs.attempt(failed, 1), blobs.attempt(gone, 1), blobs.dataset(gone))
    (blobs.dataset(arriving) / "file").touch()
    orphans.remove(database, blobs)
    assert {folder for folder in kept + lost if folder.exists()} == set(kept)


@pytest.mark.parametrize("is_marked", [True, False], ids=["marked", "from before there were marks"])
def test_a_wrong_database_removes_nothing(database, tmp_path, is_marked):
    blobs = Blobs(tmp_path / "blobs")
    if is_marked:
        right = Database(Settings(database_url=f"sqlite:///{tmp_path}/right.db").database)
        right.migrate()
        orphans.mark(right, blobs)
    (folder,) = plant(blobs.dataset("a" * 24))
    orphans.mark(database, blobs)
    orphans.remove(database, blobs)
    assert folder.exists()


def stored(database, name):
    with database.write() as session:
        session.add(Dataset(id=name, rows=1, format="csv", options={}, columns=[], preview=[], notes=[]))


def test_a_database_that_knows_only_some_unmarked_files_removes_none(database, tmp_path):
    blobs = Blobs(tmp_path / "blobs")
    stored(database, "a" * 24)
    _, other = plant(blobs.dataset("a" * 24), blobs.dataset("b" * 24))
    orphans.mark(database, blobs)
    orphans.remove(database, blobs)
    assert other.exists()


def test_a_folder_with_none_of_the_database_s_files_is_refused(database, tmp_path):
    stored(database, "a" * 24)
    with pytest.raises(WhyfitError, match="WHYFIT_DATA_DIR"):
        orphans.mark(database, Blobs(tmp_path / "elsewhere"))
