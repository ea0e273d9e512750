import secrets
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.tables import csv, mixed


@pytest.fixture
def key():
    return {"Idempotency-Key": secrets.token_hex(8)}


def at_once(call):
    with ThreadPoolExecutor(20) as pool:
        return {reply["id"] for reply in pool.map(lambda _: call(), range(20))}


def test_twenty_posts_at_once_with_one_key_make_one_run(service, spec, key):
    (run_id,) = at_once(lambda: service.json("POST", "/runs", 202, json=spec, headers=key))
    (rerun_id,) = at_once(lambda: service.json("POST", f"/runs/{run_id}/rerun", 202, json={"seed": 1}, headers=key))
    listed = service.get("/runs", params={"dataset": spec["dataset"]})["items"]
    assert [run["id"] for run in listed] == [rerun_id, run_id]
    refused = service.json("POST", "/runs", 422, json=spec | {"seed": 2}, headers=key)
    assert refused["code"] == "idempotency_key_reused"

    service.finish({"id": rerun_id})
    assert service.http.delete(f"/datasets/{spec['dataset']}").status_code == 204
    again = service.http.post("/runs", json=dict(reversed(spec.items())), headers=key)
    assert (again.headers["Location"], again.json()["status"]) == (f"/runs/{run_id}", "succeeded")


def test_a_refused_call_does_not_use_up_its_key(embedded, key):
    spec = {"dataset": embedded.upload(csv(mixed())), "model": {"family": "ridge"}}
    embedded.json("POST", "/runs", 422, json=spec | {"target": "nothing"}, headers=key)
    embedded.json("POST", "/runs", 202, json=spec | {"target": "y"}, headers=key)


def test_twenty_uploads_at_once_with_one_key_make_one_dataset(service, key):
    name, file = key["Idempotency-Key"], csv(mixed(20))
    (made,) = at_once(lambda: service.json("POST", f"/datasets?name={name}", 201, content=file, headers=key))
    assert [each["id"] for each in service.get("/datasets")["items"] if each["name"] == name] == [made]
    for query, other in [("", file + file.splitlines(True)[1]), ("&types=w:category", file)]:
        refused = service.json("POST", f"/datasets?name={name}{query}", 422, content=other, headers=key)
        assert refused["code"] == "idempotency_key_reused"
