import gzip
import http.client

import pytest

from tests.support.tables import csv, mixed
from whyfit.data.limits import MAX_BYTES
from whyfit.data.source import BLOCK_BYTES

FILE = b"size,colour,y\n1.5,red,1\n,blue,0\n2.5,,1\n"


@pytest.mark.parametrize(
    "request_",
    [
        {"content": FILE, "headers": {"Content-Type": "application/x-www-form-urlencoded"}},
        {"content": gzip.compress(FILE)},
        {"files": {"file": ("sizes.csv", FILE)}},
    ],
    ids=["curl", "gzip", "multipart"],
)
def test_a_file_is_stored_with_its_profile(service, request_):
    reply = service.http.post("/datasets", **request_)
    dataset = reply.json()
    assert (reply.status_code, dataset["rows"], dataset["name"]) == (
        201,
        3,
        "sizes.csv" if "files" in request_ else None,
    )
    profile = [(column["name"], column["type"], column["missing"]) for column in dataset["columns"]]
    assert profile == [("size", "number", 1), ("colour", "category", 1), ("y", "number", 0)]
    assert dataset["preview"][1] == {"size": None, "colour": "blue", "y": 0}
    assert service.get(reply.headers["Location"]) == dataset


def test_a_long_file_is_stored_piece_by_piece_and_trains(service):
    rows = 2 * BLOCK_BYTES // 1000
    file = "x,colour,y,\n" + "".join(f"{at % 9},{'rgb'[at % 3]},{at % 9}.5,{' ' * 1000}\n" for at in range(rows))
    dataset = service.get(f"/datasets/{service.upload(gzip.compress(file.encode(), 1))}")
    assert (dataset["rows"], dataset["preview"][1]) == (rows, {"x": 1, "colour": "g", "y": 1.5})
    spec = {"dataset": dataset["id"], "target": "y", "task": "regression", "model": {"family": "linear"}}
    run = service.train(spec | {"diagnosis": {"depth": "quick"}})
    assert service.predict(run, [{"x": 4, "colour": "g"}])["predictions"] == [pytest.approx(4.5)]


def test_the_query_names_the_dataset_and_overrides_a_type(service):
    dataset = service.get(f"/datasets/{service.upload(FILE, name='größe', types='y:category')}")
    assert (dataset["name"], dataset["columns"][2]["type"]) == ("größe", "category")


def test_the_list_is_paged_newest_first(service):
    ids = [service.upload(FILE) for _ in range(3)]
    first = service.get("/datasets", params={"limit": 2})
    second = service.get("/datasets", params={"limit": 1, "cursor": first["next"]})
    assert [each["id"] for each in first["items"] + second["items"]] == ids[::-1]


def test_a_finished_run_outlives_its_dataset_but_cannot_be_rerun(service):
    dataset = service.upload(csv(mixed()))
    run = service.train({"dataset": dataset, "target": "y", "model": {"family": "ridge"}})
    assert service.http.delete(f"/datasets/{dataset}").status_code == 204
    assert service.get(f"/datasets/{dataset}", expect=404)["code"] == "not_found"
    assert len(service.predict(run, mixed(2).to_dicts())["predictions"]) == 2
    assert service.json("POST", f"/runs/{run['id']}/rerun", 422)["errors"][0]["pointer"] == "/dataset"


def test_a_body_past_the_limit_is_refused_before_it_is_sent(embedded):
    connection = http.client.HTTPConnection(embedded.url.removeprefix("http://"), timeout=10)
    connection.request("POST", "/datasets", headers={"Content-Length": str(MAX_BYTES + 1)})
    assert connection.getresponse().status == 413
    connection.close()
