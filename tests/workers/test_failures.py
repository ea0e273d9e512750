"""Whatever stops, stored work is kept and accepted runs end."""

import os
import signal
import sqlite3
from contextlib import closing

import polars as pl
import pytest

from tests.support import servers
from tests.support.networks import PLAIN, normal
from tests.support.service import API_ALONE, Service, eventually, is_alive
from tests.support.tables import QUICK, QUICK_RIDGE, csv, mixed

SLOW = {"target": "y", "model": {"family": "forest", "n_estimators": 400}, **QUICK}


def ridge(service):
    return service.train({"dataset": service.upload(csv(mixed())), **QUICK_RIDGE})


def started(service, file, spec, stage="validating"):
    run = service.submit({"dataset": service.upload(file), **spec})
    eventually(lambda: service.get(f"/runs/{run['id']}")["progress"]["stage"] == stage)
    return run


def test_a_run_that_kills_its_process_three_times_fails_alone(embedded, endless):
    run = started(embedded, *endless)
    for _, _, data in embedded.events(run):
        if data.get("stage") == "validating":
            embedded.child("trainer").kill()
    assert [data.get("status") for _, _, data in embedded.events(run)].count("running") == 3
    error = embedded.finish(run)["error"]
    assert (error["code"], "SIGKILL" in error["message"]) == ("trainer_died", True)
    problem = embedded.get(f"/diagnose/{run['id']}", expect=409)
    assert (problem["code"], error["message"] in problem["detail"]) == ("run_failed", True)
    ridge(embedded)


def test_a_process_killed_while_idle_costs_no_run(embedded):
    spec = ridge(embedded)["spec"]
    embedded.child("trainer").kill()
    assert embedded.submit(spec, wait=60)["status"] == "succeeded"


def test_a_solver_stuck_in_c_is_stopped_at_the_time_limit(embedded, endless):
    file, spec = endless
    run = embedded.submit({"dataset": embedded.upload(file), **spec, "time_limit": 0.5}, wait=30)
    assert run["error"]["code"] == "time_limit"
    ridge(embedded)


def test_a_run_keeps_its_model_if_only_the_experiments_are_lost(embedded, endless):
    file, spec = endless  # the experiment that learns from every row never ends
    few = {"preprocess": spec["preprocess"] | {"max_rows": 10, "polynomial": 2, "scale": "standard"}, "time_limit": 4}
    run = embedded.train({"dataset": embedded.upload(file), **spec, **few})
    assert "time limit" in run["warnings"][-1]
    assert "not_tested" in [finding["code"] for finding in embedded.get(f"/diagnose/{run['id']}")["findings"]]
    assert embedded.predict(run, mixed(1).to_dicts())["predictions"][0] in ("a", "b")


def test_a_search_keeps_its_leader_if_a_later_candidate_never_ends(embedded, endless):
    file, spec = endless
    search = [{"model": {"family": "logistic"}}, {}]
    run = embedded.train({"dataset": embedded.upload(file), **spec, "search": search, "time_limit": 3})
    assert embedded.get(f"/runs/{run['id']}/model")["family"] == run["resolved"]["model"]["family"] == "logistic"
    assert "time limit" in run["warnings"][-1]


def test_a_run_that_fails_on_its_data_says_why(embedded):
    frame = mixed().with_columns(w=pl.when(pl.col("y") > 0).then(0).otherwise(1), y=pl.col("y") > 0)
    run = embedded.submit({"dataset": embedded.upload(csv(frame)), "weight": "w", **QUICK_RIDGE}, wait=30)
    assert (run["status"], run["error"]["code"]) == ("failed", "invalid_data")
    assert "the same in every usable row" in run["error"]["message"]


def test_deleting_a_running_run_stops_it_and_leaves_no_file(tmp_path, endless):
    with Service(tmp_path) as service:
        done, run = ridge(service), started(service, *endless)
        trainer = service.child("trainer")
        for each in (done, run):
            assert service.http.delete(f"/runs/{each['id']}").status_code == 204
        eventually(lambda: not is_alive(trainer), seconds=5)
        assert not list((tmp_path / "whyfit-data/blobs/runs").iterdir())


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_stopping_ends_every_process_and_a_restart_loses_nothing(tmp_path, how):
    rows = mixed(3).to_dicts()
    with Service(tmp_path, WHYFIT_LEASE_SECONDS="2") as service:
        done = ridge(service)
        paths = [
            path.format(done["id"]) for path in ("/runs/{}", "/runs/{}/metrics", "/diagnose/{}", "/runs/{}/predictions")
        ]
        before, predicted = (
            [service.get(path) for path in [*paths, f"/datasets/{done['spec']['dataset']}"]],
            service.predict(done, rows),
        )
        running, queued = started(service, csv(mixed()), SLOW), service.submit(done["spec"])
        processes = service.processes()
        assert len(processes) == 3
        if how == signal.SIGINT:
            os.killpg(service.process.pid, how)  # as a terminal does
        else:
            for process in processes:
                process.kill()
        eventually(lambda: not any(map(is_alive, processes)), seconds=8)

    with Service(tmp_path) as service:
        assert [service.get(path) for path in [*paths, f"/datasets/{done['spec']['dataset']}"]] == before
        assert service.predict(done, rows) == predicted
        assert service.finish(running)["status"] == "succeeded"
        assert service.finish(queued)["scores"] == done["scores"]


def test_a_dead_worker_is_replaced_and_a_dead_service_leaves_no_orphan(tmp_path, endless):
    with Service(tmp_path) as service:
        ridge(service)
        trainer = service.child("trainer")
        service.child("worker").kill()
        eventually(lambda: not is_alive(trainer))
        ridge(service)
        started(service, *endless)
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
        ridge(service)
        redis.stop()
        run = service.submit({"dataset": service.upload(csv(mixed())), **QUICK_RIDGE})
        assert service.get("/readyz", expect=503)["detail"] == "No broker can be reached."
        redis.start()
        assert service.finish(run)["status"] == "succeeded"


@pytest.mark.parametrize("victim", ["worker", "trainer"])
def test_a_network_goes_on_from_its_checkpoint_after_a_death(tmp_path, victim):
    model, saved = PLAIN | {"epochs": 10**6}, tmp_path / "whyfit-data/blobs/checkpoints"
    with Service(tmp_path, WHYFIT_LEASE_SECONDS="1") as service:
        run = started(service, csv(normal(5000)), {"target": "y", "model": model, **QUICK})
        eventually(lambda: len([*saved.glob("*/*.safetensors")]) == 6)
        service.child(victim).kill()
        events = (data for _, _, data in service.events(run))
        for _ in range(2):
            next(data for data in events if data.get("status") == "running")
        assert next(data["epoch"] for data in events if "epoch" in data) > 3
        service.json("POST", f"/runs/{run['id']}/cancel")
        eventually(lambda: not [*saved.iterdir()])
