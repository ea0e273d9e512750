"""Checks, further training, intervals, explanations and estimates over HTTP."""

import polars as pl
import pytest

import whyfit
from tests.support.tables import QUICK, QUICK_RIDGE, csv, mixed


def test_a_model_is_checked_after_its_dataset_is_deleted_and_the_check_outlives_it(service):
    dataset = service.upload(csv(mixed(400)))
    run = service.train({"dataset": dataset, **QUICK_RIDGE})
    assert service.http.delete(f"/datasets/{dataset}").status_code == 204
    path, fresh = f"/runs/{run['id']}/check", mixed(400, 1)

    same = service.train({"dataset": service.upload(csv(fresh)), "tags": ["daily"]}, path)
    assert (same["verdict"], same["parent"], same["tags"]) == ("healthy", run["id"], ["daily"])
    assert same["scores"]["test"] == pytest.approx(run["scores"]["validation"], rel=0.15)
    blind = service.train({"dataset": service.upload(csv(fresh.drop("y").with_columns(pl.col("x0") * 100)))}, path)
    assert (blind["verdict"], blind["scores"]["test"]) == ("mismatch", None)
    refused = service.json("POST", path, 422, json={"dataset": service.upload(csv(fresh.drop("x1")))})
    assert (refused["errors"][0]["pointer"], '"x1"' in refused["detail"]) == ("/dataset", True)
    service.json("POST", "/runs/0/check", 404, json={"dataset": dataset})

    expected = service.json("POST", f"/runs/{run['id']}/predict", content=csv(fresh))
    assert service.http.delete(f"/runs/{run['id']}").status_code == 204
    assert service.json("POST", f"/runs/{same['id']}/predict", content=csv(fresh)) == expected
    assert len(service.get(f"/runs/{same['id']}/metrics")["folds"]) == 5


def test_a_run_goes_on_from_another_which_cannot_be_deleted_meanwhile(service):
    model = {"family": "boosting", "n_estimators": 5, "early_stopping": False}
    spec = {"dataset": service.upload(csv(mixed())), "target": "y", "model": model, **QUICK}
    first = service.train(spec)
    spec |= {"dataset": service.upload(csv(mixed(seed=1))), "continue_from": first["id"]}
    second = service.train(spec)
    assert (second["parent"], second["scores"]["validation"] < 0.85 * first["scores"]["validation"]) == (
        first["id"],
        True,
    )

    endless = service.submit(
        spec | {"model": {"n_estimators": 100_000, "early_stopping": False, "learning_rate": 1e-4}}
    )
    assert service.json("DELETE", f"/runs/{first['id']}", 409)["code"] == "run_in_use"
    service.json("POST", f"/runs/{endless['id']}/cancel")
    for origin in (endless["id"], "none"):
        assert (
            service.json("POST", "/runs", 422, json=spec | {"continue_from": origin})["errors"][0]["pointer"]
            == "/continue_from"
        )


def test_the_service_gives_the_intervals_and_contributions_that_the_downloaded_file_does(embedded, tmp_path):
    run = embedded.train({"dataset": embedded.upload(csv(mixed())), "target": "y"})
    (tmp_path / "model.zip").write_bytes(embedded.http.get(f"/runs/{run['id']}/model/file").content)
    own = whyfit.load(tmp_path / "model.zip").predict(mixed(5), interval=0.9, explain=True)
    reply = embedded.json("POST", f"/runs/{run['id']}/predict?interval=0.9&explain=true", content=csv(mixed(5)))
    assert reply == own.model_dump(mode="json", exclude_none=True)
    embedded.json("POST", f"/runs/{run['id']}/predict?interval=90", 422, content=csv(mixed(5)))
    assert embedded.get(f"/diagnose/{run['id']}")["trail"][0]["fault"] == "underfit"


def test_a_dry_run_estimates_its_cost_and_warns_of_an_svm_that_would_take_hours(embedded):
    spec = {"dataset": embedded.upload(csv(mixed(700_000, numeric=3, categories=False))), "target": "y"}
    line, kernel = (
        embedded.json("POST", "/runs?dry_run=true", json=spec | {"model": {"family": each}})["estimate"]
        for each in ("ridge", "svm")
    )
    assert (line["warnings"], line["seconds"] < 60, line["memory"] > 10**8) == ([], True, True)
    assert "hours" in kernel["warnings"][0]
    accepted = embedded.submit(spec | {"model": {"family": "svm"}})
    embedded.json("POST", f"/runs/{accepted['id']}/cancel")
    assert accepted["warnings"] == kernel["warnings"]
    assert "set its components" in accepted["warnings"][0]
