"""Whatever stops, stored work is kept and accepted runs end."""

import os
import signal
import sqlite3
from contextlib import closing

import pytest

from tests.support import servers
from tests.support.networks import PLAIN, normal
from tests.support.service import API_ALONE, Service, eventually, is_alive
from tests.support.tables import QUICK, QUICK_RIDGE, csv, mixed

SLOW = {"family": "forest", "n_estimators": 200}


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_stopping_ends_every_process_and_a_restart_loses_nothing(tmp_path, how):
    rows = mixed(3).to_dicts()
    with Service(tmp_path, WHYFIT_LEASE_SECONDS="2") as service:
        done = service.train({"dataset": service.upload(csv(mixed())), **QUICK_RIDGE})
        calls = ("/runs/{}", "/runs/{}/metrics", "/diagnose/{}", "/runs/{}/predictions")
        paths = [*(call.format(done["id"]) for call in calls), f"/datasets/{done['spec']['dataset']}"]
        before, predicted = [*map(service.get, paths)], service.predict(done, rows)
        running, queued = service.start(done["spec"] | {"model": SLOW}), service.submit(done["spec"])
        processes = service.processes()
        assert (len(processes), service.get(f"/runs/{running['id']}")["status"]) == (3, "running")
        if how == signal.SIGINT:
            os.killpg(service.process.pid, how)  # as a terminal does
        else:
            for process in processes:
                process.kill()
        eventually(lambda: not any(map(is_alive, processes)), seconds=8)

    with Service(tmp_path) as service:
        assert [*map(service.get, paths)] == before
        assert service.predict(done, rows) == predicted
        assert service.finish(running)["status"] == "succeeded"
        assert service.finish(queued)["scores"] == done["scores"]


def test_a_dead_worker_is_replaced_and_a_dead_service_leaves_no_orphan(tmp_path, endless):
    with Service(tmp_path) as service:
        service.wait_until_warm()
        trainer = service.child("trainer")
        service.child("worker").kill()
        eventually(lambda: not is_alive(trainer))
        service.wait_until_warm()
        service.start({"dataset": service.upload(endless[0]), **endless[1]})
        processes = service.processes()
        service.process.kill()
        eventually(lambda: not any(map(is_alive, processes)), seconds=8)


def test_a_run_whose_message_is_lost_is_found_by_the_sweep(tmp_path):
    with Service(tmp_path, API_ALONE) as api:
        run = api.submit({"dataset": api.upload(csv(mixed())), **QUICK_RIDGE})
    with closing(sqlite3.connect(tmp_path / "whyfit-data/broker.db")) as broker, broker:
        assert broker.execute("DELETE FROM kombu_message").rowcount == 1
    with Service(tmp_path) as service:
        assert service.finish(run)["status"] == "succeeded"


def test_a_run_is_accepted_while_redis_is_down_and_trained_when_it_is_back(tmp_path, require):
    require(servers.program("redis-server"), "Redis")
    with servers.Redis() as redis, Service(tmp_path, WHYFIT_BROKER_URL=redis.url) as service:
        service.wait_until_warm()
        redis.stop()
        run = service.submit({"dataset": service.upload(csv(mixed())), **QUICK_RIDGE})
        assert service.get("/readyz", expect=503)["detail"] == "No broker can be reached."
        redis.start()
        assert service.finish(run)["status"] == "succeeded"


def test_a_network_goes_on_from_its_checkpoint_after_its_trainer_dies_and_after_its_worker_does(tmp_path):
    model, saved = PLAIN | {"epochs": 10**6}, tmp_path / "whyfit-data/blobs/checkpoints"
    with Service(tmp_path, WHYFIT_LEASE_SECONDS="2") as service:
        run = service.start({"dataset": service.upload(csv(normal(5000))), "target": "y", "model": model, **QUICK})
        eventually(lambda: len([*saved.glob("*/*.safetensors")]) == 6)
        events = (data for _, _, data in service.events(run))
        next(data for data in events if data.get("status") == "running")
        for victim in ("trainer", "worker"):
            service.child(victim).kill()
            next(data for data in events if data.get("status") == "running")
            assert next(data["epoch"] for data in events if "epoch" in data) > 3, victim
        service.json("POST", f"/runs/{run['id']}/cancel")
        eventually(lambda: not [*saved.iterdir()])
