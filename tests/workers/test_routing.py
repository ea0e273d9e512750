"""The GPU worker here is only its row in the database, so what is sent to its queue stays there."""

import subprocess

import pytest

from db import roster
from db.settings import Settings
from db.store import Store
from db.tables import Worker, now
from tests.support.networks import PLAIN, normal
from tests.support.service import WHYFIT, Service, clean_environment, eventually
from tests.support.tables import QUICK, csv

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
LARGE = {"family": "mlp", "hidden": [512, 512], "epochs": 10_000, "learning_rate": 0.001}


@pytest.fixture
def stack(tmp_path):
    store = Store.open(Settings(data_dir=tmp_path / "whyfit-data", database_url=None))
    card = Worker(id="g", host="card", queues=["gpu"], cores=8, gpu="A card", gpu_memory=2**36, started_at=now())

    def gpu_lives_for(seconds):
        with store.database.write() as session:
            roster.report(session, card, seconds)

    with Service(tmp_path, WHYFIT_LEASE_SECONDS="1", **NO_GPU) as service:
        yield service, gpu_lives_for


def test_runs_go_to_a_gpu_only_while_its_worker_is_alive(stack):
    service, gpu_lives_for = stack
    spec = {"dataset": service.upload(csv(normal(2000))), "target": "y", "model": PLAIN, "time_limit": 2, **QUICK}
    (own,) = eventually(lambda: service.get("/workers")["items"])
    assert (own["queues"], own["gpu"], own["cores"] > 0) == (["cpu"], None, True)
    (fault,) = service.json("POST", "/runs", 422, json=spec | {"device": "gpu"})["errors"]
    assert (fault["pointer"], "No GPU" in fault["detail"]) == ("/device", True)

    gpu_lives_for(600)
    assert service.get("/workers")["items"][-1]["gpu_memory"] == 2**36
    asked, large = service.submit(spec | {"device": "gpu"}), service.submit(spec | {"model": LARGE})
    small = service.train(spec)
    assert [run["resolved"]["device"] for run in (asked, large, small)] == ["gpu", "gpu", "cpu"]
    assert [service.get(f"/runs/{run['id']}")["status"] for run in (asked, large)] == ["queued", "queued"]

    gpu_lives_for(-60)
    assert service.finish(asked)["error"]["code"] == "no_gpu_worker"
    moved = service.finish(large)
    assert (moved["status"], moved["resolved"]["device"]) == ("succeeded", "cpu")


def test_a_gpu_worker_without_a_gpu_refuses_to_start(tmp_path):
    command, environment = [WHYFIT, "worker", "--queue", "gpu"], clean_environment(**NO_GPU)
    ended = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=60)
    assert (ended.returncode, "sees no GPU" in ended.stderr) == (1, True)
