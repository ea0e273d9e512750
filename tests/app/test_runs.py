import io
import time

import polars as pl
import pytest

import whyfit
from tests.support.service import eventually
from tests.support.tables import csv, mixed, noisy_curve


def test_a_run_is_submitted_polled_and_read(service, spec):
    reply = service.http.post("/runs", json=spec | {"name": "first"})
    assert (reply.status_code, reply.json()["status"]) == (202, "queued")
    eventually(lambda: service.get(reply.headers["Location"])["status"] == "succeeded")

    run = service.get(reply.headers["Location"])
    assert run["spec"] == spec | {"name": "first"}
    assert run["created_at"] <= run["started_at"] <= run["finished_at"]
    assert (run["progress"]["fraction"], run["verdict"], run["scores"]["reference"]) == (1, "inconclusive", None)
    assert service.get(f"/runs/{run['id']}/model")["params"]["alpha"] == run["resolved"]["model"]["alpha"] > 0
    metrics = service.get(f"/runs/{run['id']}/metrics")
    assert [(fold["fold"], fold["validation_rows"]) for fold in metrics["folds"]] == [(at, 40) for at in range(5)]
    assert min(each["validation"] for each in metrics["candidates"]) == run["scores"]["validation"]
    diagnosis = service.get(f"/diagnose/{run['id']}")
    assert (diagnosis["run_id"], diagnosis["scores"]) == (run["id"], run["scores"])
    assert len(diagnosis["curves"]["complexity"]["validation"]) == 50


def test_the_four_verdicts_over_http(service):
    sound = {"dataset": service.upload(csv(mixed())), "target": "y", "model": {"family": "ridge"}}
    other_units = service.upload(csv(mixed(seed=1).with_columns(pl.col("x0") * 1000)))
    curve = {"dataset": service.upload(csv(noisy_curve(0))), "target": "y", "model": {"family": "linear"}}
    specs = {
        "healthy": sound,
        "underfit": sound | {"model": {"family": "ridge", "alpha": 1e10}},
        "overfit": curve | {"preprocess": {"polynomial": 15}},
        "mismatch": sound | {"test_dataset": other_units},
    }
    for verdict, spec in specs.items():
        run = service.submit(spec)
        diagnosis = service.get(f"/diagnose/{run['id']}", headers={"Prefer": "respond-async, wait=60"})
        assert diagnosis["verdict"] == verdict
        assert all(cause["evidence"] for cause in diagnosis["causes"])
        if verdict in ("underfit", "overfit"):
            remedy = diagnosis["remedies"][0]
            rerun = service.train(remedy["patch"], f"/runs/{run['id']}/rerun")
            assert (rerun["parent"], rerun["scores"]["validation"]) == (
                run["id"],
                pytest.approx(remedy["measured"]["after"]),
            )


def test_a_dry_run_resolves_the_spec_and_stores_nothing(service, spec):
    reply = service.json("POST", "/runs?dry_run=true", json=spec)
    assert reply["resolved"]["validation"] == {"scheme": "kfold", "folds": 5, "repeats": 1}
    assert service.get("/runs", params={"dataset": spec["dataset"]})["items"] == []


def test_runs_are_listed_by_filter_and_page(service, spec):
    tag = f"it's {spec['dataset']}"
    ids = [service.train(spec | {"tags": [tag, tag] if at else []})["id"] for at in range(4)]

    def listed(**query):
        return [run["id"] for run in service.get("/runs", params={"dataset": spec["dataset"], **query})["items"]]

    assert listed(status="succeeded", verdict="inconclusive") == ids[::-1]
    assert listed(status="failed") == listed(verdict="overfit") == []
    first = service.get("/runs", params={"tag": tag, "limit": 2})
    last = service.get("/runs", params={"tag": tag, "limit": 2, "cursor": first["next"]})
    assert ([run["id"] for run in first["items"] + last["items"]], last["next"]) == (ids[:0:-1], None)


def test_held_out_predictions_come_as_json_and_as_csv_that_runs_no_formula(service):
    labels = {"a": "=1+1", "b": "-1"}
    frame = mixed(classes=2).with_columns(pl.when(pl.int_range(200) > 0).then(pl.col("y").replace(labels)))
    run = service.train(
        {"dataset": service.upload(csv(frame)), "target": "y", "model": {"family": "logistic"}, "metric": "accuracy"}
    )
    items = service.get(f"/runs/{run['id']}/predictions")["items"]
    assert [(item["row"], item["actual"]) for item in items] == list(enumerate(frame["y"]))
    assert sum(item["prediction"] == item["actual"] for item in items[1:]) / 199 == pytest.approx(
        run["scores"]["validation"]
    )

    reply = service.http.get(f"/runs/{run['id']}/predictions", headers={"Accept": "text/csv"})
    table = pl.read_csv(io.StringIO(reply.text), infer_schema=False)
    assert set(table["actual"]) == {"'=1+1", "-1", None}
    assert table["probability_-1"].cast(float).to_list()[1:] == [item["probabilities"][0] for item in items[1:]]


def test_rows_predict_the_same_as_json_as_a_file_and_from_the_downloaded_model(service, spec, tmp_path):
    run, rows = service.train(spec), mixed(5, seed=1)
    expected = service.predict(run, rows.to_dicts())
    assert list(expected) == ["predictions", "warnings"]
    assert service.json("POST", f"/runs/{run['id']}/predict", content=csv(rows.drop("y"))) == expected
    assert service.json("POST", f"/runs/{run['id']}/predict", files={"file": csv(rows)}) == expected
    assert (
        service.json(
            "POST", f"/runs/{run['id']}/predict", content=csv(rows), headers={"Content-Type": "application/json"}
        )
        == expected
    )
    for body in (rows.write_json(), rows.write_ndjson()):
        assert service.json("POST", f"/runs/{run['id']}/predict", content=body) == expected
    (tmp_path / "model.zip").write_bytes(service.http.get(f"/runs/{run['id']}/model/file").content)
    assert whyfit.load(tmp_path / "model.zip").predict(rows.to_dicts()).predictions == expected["predictions"]
    assert service.predict(run, [])["predictions"] == []


def test_a_deleted_run_is_gone(service, spec):
    run = service.train(spec | {"tags": ["doomed"]})
    assert service.http.delete(f"/runs/{run['id']}").status_code == 204
    for path in ("/runs/{}", "/runs/{}/model", "/diagnose/{}"):
        service.get(path.format(run["id"]), expect=404)


def test_an_unfinished_run_answers_409_holds_its_dataset_and_can_be_cancelled(service, spec, endless):
    file, stuck = endless
    dataset = service.upload(file)
    run, behind = service.submit(stuck | {"dataset": dataset}), service.submit(spec)
    eventually(lambda: service.get(f"/runs/{run['id']}")["progress"]["stage"] == "validating")

    start = time.monotonic()
    reply = service.http.get(f"/diagnose/{run['id']}", headers={"Prefer": "wait=1"})
    assert time.monotonic() - start >= 1
    assert (reply.status_code, reply.json()["code"], reply.headers["Retry-After"]) == (409, "run_unfinished", "1")
    assert service.json("DELETE", f"/datasets/{dataset}", 409)["code"] == "dataset_in_use"

    trainer = service.child("trainer")
    for each in (behind, run):
        assert service.json("POST", f"/runs/{each['id']}/cancel")["status"] == "cancelled"
    eventually(lambda: not trainer.is_running(), seconds=5)
    done = service.train(spec)
    assert service.get(f"/runs/{behind['id']}")["started_at"] is None
    assert service.get(f"/diagnose/{run['id']}", expect=409)["code"] == "run_cancelled"
    assert service.json("POST", f"/runs/{done['id']}/cancel") == done
