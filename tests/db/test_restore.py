"""The backup that docs/operations.md describes: the database first, then the files, while the service is up."""

import shutil
import subprocess

from tests.support import servers
from tests.support.service import Service
from tests.support.tables import QUICK_RIDGE, csv, mixed


def test_a_backup_taken_in_service_predicts_and_trains_once_restored(tmp_path, require):
    require(tools := servers.postgres_folder(), "PostgreSQL")
    rows, spec = mixed(3).to_dicts(), QUICK_RIDGE
    with servers.Postgres() as old, Service(tmp_path, WHYFIT_DATABASE_URL=old.url, WHYFIT_DATA_DIR="old") as service:
        run = service.train(spec | {"dataset": service.upload(csv(mixed()))})
        predicted, dump = service.predict(run, rows), subprocess.check_output([tools / "pg_dump", "-Fc", old.url])
        late = service.upload(csv(mixed(seed=1)))
        left_out = shutil.ignore_patterns("*.drafts", "checkpoints")
        shutil.copytree(tmp_path / "old/blobs", tmp_path / "new/blobs", ignore=left_out)
    with servers.Postgres() as new:
        subprocess.run([tools / "pg_restore", "--dbname", new.url], input=dump, check=True)
        with Service(tmp_path, WHYFIT_DATABASE_URL=new.url, WHYFIT_DATA_DIR="new") as service:
            assert service.predict(run, rows) == predicted
            assert service.train({}, f"/runs/{run['id']}/rerun")["scores"] == run["scores"]
            assert service.http.get(f"/datasets/{late}").status_code == 404
