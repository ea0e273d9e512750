import polars as pl
import pytest

from tests.support.tables import ENDLESS_NETWORK, csv, mixed


def test_a_list_of_datasets_trains_as_one_file_of_their_rows_would(service, spec):
    old, new = mixed(120).drop("w"), mixed(80, seed=1).drop("w", "x3")
    ids = [service.upload(csv(old)), service.upload(csv(new.select(reversed(new.columns))))]
    run = service.train(spec | {"dataset": ids})
    whole = service.train(spec | {"dataset": service.upload(csv(pl.concat([old, new], how="diagonal")))})
    assert (run["resolved"]["dataset"], run["scores"]) == (ids, whole["scores"])
    assert any('"x3"' in warning for warning in run["warnings"])

    again = service.train({"dataset": [*ids, spec["dataset"]]}, f"/runs/{run['id']}/rerun")
    assert len(service.get(f"/runs/{again['id']}/predictions")["items"]) == 400
    listed = [service.get("/runs", params={"dataset": each})["items"] for each in (ids[1], spec["dataset"])]
    assert [[each["id"] for each in items] for items in listed] == [[again["id"], run["id"]], [again["id"]]]


def test_an_unfinished_run_holds_each_of_its_datasets(service, spec):
    ids = [spec["dataset"], service.upload(csv(mixed(seed=1).drop("w")))]
    run = service.submit(spec | {"dataset": ids, "model": ENDLESS_NETWORK})
    assert [service.json("DELETE", f"/datasets/{each}", 409)["code"] for each in ids] == ["dataset_in_use"] * 2
    service.json("POST", f"/runs/{run['id']}/cancel")
    assert service.http.delete(f"/datasets/{ids[1]}").status_code == 204
    assert ids[1] in service.json("POST", f"/runs/{run['id']}/rerun", 422)["detail"]


@pytest.mark.parametrize(
    ("names", "words"),
    [([], "1 to 200"), (["good"] * 201, "1 to 200"), (["good"] * 2, "twice"), (["good", "words"], '"x0"')],
)
def test_a_list_that_cannot_be_stacked_is_refused_at_submit(embedded, names, words):
    frames = {"good": mixed(), "words": mixed().with_columns(x0=pl.col("colour"))}
    ids = {name: embedded.upload(csv(frame)) for name, frame in frames.items()}
    problem = embedded.json("POST", "/runs", 422, json={"dataset": [ids[name] for name in names], "target": "y"})
    assert ([fault["pointer"] for fault in problem["errors"]], words in problem["detail"]) == (["/dataset"], True)
