"""A run that fails, hangs or is deleted ends cleanly, and the next one trains."""

import polars as pl

from tests.support.service import Service, eventually, is_alive
from tests.support.tables import QUICK_RIDGE, csv, mixed


def test_a_run_that_kills_its_process_three_times_fails_alone(embedded, endless):
    run = embedded.start({"dataset": embedded.upload(endless[0]), **endless[1]})
    for _, _, data in embedded.events(run):
        if data.get("stage") == "validating":
            embedded.child("trainer").kill()
    assert [data.get("status") for _, _, data in embedded.events(run)].count("running") == 3
    error = embedded.finish(run)["error"]
    assert (error["code"], "SIGKILL" in error["message"]) == ("trainer_died", True)
    problem = embedded.get(f"/diagnose/{run['id']}", expect=409)
    assert (problem["code"], error["message"] in problem["detail"]) == ("run_failed", True)
    embedded.wait_until_warm()


def test_a_process_killed_while_idle_costs_no_run(embedded):
    spec = embedded.wait_until_warm()
    embedded.child("trainer").kill()
    assert embedded.submit(spec, wait=60)["status"] == "succeeded"


def test_a_solver_stuck_in_c_is_stopped_at_the_time_limit(embedded, endless):
    file, spec = endless
    run = embedded.submit({"dataset": embedded.upload(file), **spec, "time_limit": 0.5}, wait=30)
    assert run["error"]["code"] == "time_limit"
    embedded.wait_until_warm()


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
        done = service.train({"dataset": service.upload(csv(mixed())), **QUICK_RIDGE})
        run = service.start({"dataset": service.upload(endless[0]), **endless[1]})
        trainer = service.child("trainer")
        for each in (done, run):
            assert service.http.delete(f"/runs/{each['id']}").status_code == 204
        eventually(lambda: not is_alive(trainer), seconds=5)
        assert not list((tmp_path / "whyfit-data/blobs/runs").iterdir())
