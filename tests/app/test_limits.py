"""What is refused so that the service stays up."""

import gzip
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from db import roster
from db.settings import Settings
from db.store import Store
from db.tables import Worker, now
from tests.support.service import API_ALONE, WHYFIT, Service, eventually, is_alive
from tests.support.tables import QUICK_RIDGE, csv, mixed


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    """The API, with a worker that is only its row."""
    folder = tmp_path_factory.mktemp("alone")
    with Service(folder, API_ALONE, WHYFIT_MAX_QUEUED="3") as api:
        store = Store.open(Settings(data_dir=folder / "whyfit-data", database_url=None, storage_url=None))
        with store.database.write() as session:
            roster.report(
                session, Worker(id="w", host="", queues=["cpu"], cores=1, memory=2**29, started_at=now()), 600
            )
        yield api


def test_a_full_queue_answers_429_until_there_is_room(alone):
    spec = {"dataset": alone.upload(csv(mixed())), **QUICK_RIDGE}
    with ThreadPoolExecutor(8) as pool:
        replies = [
            *pool.map(lambda at: alone.http.post("/runs", json=spec, headers={"Idempotency-Key": f"{at}"}), range(8))
        ]
    assert sorted(reply.status_code for reply in replies) == [202] * 3 + [429] * 5
    refused, *_, accepted = sorted(replies, key=lambda reply: reply.is_success)
    assert (refused.json()["code"], refused.headers["Retry-After"]) == ("queue_full", "5")
    assert alone.http.send(accepted.request).json()["id"] == accepted.json()["id"]
    alone.json("POST", f"/runs/{accepted.json()['id']}/cancel")
    assert alone.http.send(refused.request).status_code == 202


def test_a_run_that_no_worker_could_hold_is_refused_at_submit(alone):
    spec = {"dataset": alone.upload(csv(mixed(5000))), "target": "y", "model": {"family": "forest"}}
    alone.json("POST", "/runs?dry_run=true", json=spec)
    spec["model"]["n_estimators"] = 10_000
    (fault,) = alone.json("POST", "/runs?dry_run=true", 422, json=spec)["errors"]
    assert (fault["pointer"], "the largest worker has 0.5 GiB" in fault["detail"]) == ("/model", True)
    alone.json("POST", "/runs?dry_run=true", json=spec | {"time_limit": 5})


def test_a_batch_that_may_be_large_is_predicted_apart_and_stopped_at_its_limits(embedded, tmp_path):
    run = embedded.train({"dataset": embedded.upload(csv(mixed())), **QUICK_RIDGE})
    path, rows = f"/runs/{run['id']}/predict", csv(mixed(5, seed=1))
    assert embedded.json("POST", path, content=gzip.compress(rows)) == embedded.json("POST", path, content=rows)
    assert '"x1"' in embedded.json("POST", path, 422, content=gzip.compress(b"x0,z\n1,2\n"))["detail"]

    answering = embedded.child("answer")
    embedded.json("POST", path, content=gzip.compress(rows))
    assert embedded.child("answer") == answering  # it waits for the next call, and one that has died is replaced
    answering.kill()
    eventually(lambda: not is_alive(answering))
    assert embedded.json("POST", path, content=gzip.compress(rows)) == embedded.json("POST", path, content=rows)

    header, _, lines = rows.partition(b"\n")
    huge = gzip.compress(header + b"\n") + gzip.compress(lines * 20_000) * 60
    folder = Path(embedded.processes()[0].cwd())
    with Service(folder, API_ALONE, WHYFIT_PREDICT_MEMORY="300MiB") as api:
        assert "WHYFIT_PREDICT_MEMORY" in api.json("POST", path, 413, content=huge)["detail"]
        assert len(api.processes()) == 1
        assert api.processes()[0].memory_info().rss < 400 * 2**20
    with Service(folder, API_ALONE, WHYFIT_PREDICT_SECONDS="0.01") as api:
        assert "WHYFIT_PREDICT_SECONDS" in api.json("POST", path, 413, content=huge)["detail"]
        api.json("POST", path, content=rows)


def test_a_warm_model_answers_plain_rows_alike_until_its_run_is_deleted(embedded):
    run, rows = embedded.train({"dataset": embedded.upload(csv(mixed())), **QUICK_RIDGE}), mixed(3).to_dicts()
    assert embedded.predict(run, rows) == embedded.predict(run, rows)
    embedded.http.delete(f"/runs/{run['id']}").raise_for_status()
    embedded.json("POST", f"/runs/{run['id']}/predict", 404, json={"rows": rows})


def test_a_full_disk_gives_a_clear_error_and_damages_nothing(tmp_path, require):
    """On a small file system of its own, which only the service sees."""
    script = 'mount -t tmpfs -o size=6m none "$WHYFIT_DATA_DIR" && exec "$@"'
    private, data = (
        ["unshare", "--mount", "--map-root-user", "sh", "-c", script, "sh"],
        {"WHYFIT_DATA_DIR": str(tmp_path)},
    )
    can_mount = (
        shutil.which("unshare")
        and not subprocess.run(["env", f"WHYFIT_DATA_DIR={tmp_path}", *private, "true"]).returncode
    )
    require(can_mount, "unshare, with leave to mount,")
    with Service(tmp_path.parent, [*private, WHYFIT, "serve", "--port", "0"], **data) as service:
        disk, spec = (
            Path(f"/proc/{service.process.pid}/root{tmp_path}"),
            {"dataset": service.upload(csv(mixed())), **QUICK_RIDGE},
        )
        run, rows = service.train(spec), mixed(3).to_dicts()
        before = service.predict(run, rows)

        larger = service.upload(csv(mixed(1500)))
        digits = csv({f"x{at}": np.random.default_rng(at).integers(9, size=80_000) for at in range(10)})
        for file in (digits * 5, digits):  # the file itself does not fit; it does, and its table does not
            problem = service.json("POST", "/datasets", 507, content=file)
            assert (problem["code"], "disk is full" in problem["detail"]) == ("disk_full", True)
        assert {folder.name for folder in (disk / "blobs/datasets").iterdir()} == {spec["dataset"], larger}

        (disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - 2**20))
        error = service.submit(
            spec | {"model": {"family": "forest", "n_estimators": 100}, "dataset": larger}, wait=120
        )["error"]
        assert (error["code"], "disk is full" in error["message"]) == ("storage_failed", True)

        with pytest.raises(OSError, match="No space"):
            (disk / "more").write_bytes(bytes(2**21))
        assert service.json("POST", "/runs", 507, json=spec)["code"] == "disk_full"
        assert (service.finish(run), service.predict(run, rows)) == (run, before)

        for name in ("filler", "more"):
            (disk / name).unlink()
        assert service.train(spec)["scores"] == run["scores"]
