"""Blobs in S3, with an API and a worker that share no folder."""

import os
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from threading import Thread

import pytest

from db import orphans
from db.bucket import IN_USE_SECONDS, BucketBlobs
from tests.support import servers
from tests.support.service import API_ALONE, WHYFIT, Process, Service, clean_environment, eventually
from tests.support.tables import QUICK_RIDGE, csv, mixed


@pytest.fixture(scope="module")
def s3(tmp_path_factory, require):
    require(servers.program("weed"), "SeaweedFS")
    with servers.s3(tmp_path_factory.mktemp("s3")) as environment, pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        for name, value in environment.items():
            patch.setenv(name, value)
        BucketBlobs.open("s3://models", tmp_path_factory.mktemp("unused"), 0).client.create_bucket(Bucket="models")
        yield environment


@contextmanager
def relay(port, to):
    """A way to the server that is there only within the block."""
    ends = []

    def carry(source, sink):
        with suppress(OSError):
            while chunk := source.recv(2**16):
                sink.sendall(chunk)

    def accept():
        with suppress(OSError):
            while True:
                ends.extend(pair := (door.accept()[0], socket.create_connection(("127.0.0.1", to))))
                for way in (pair, pair[::-1]):
                    Thread(target=carry, args=way, daemon=True).start()

    door = socket.create_server(("127.0.0.1", port))
    Thread(target=accept, daemon=True).start()
    try:
        yield
    finally:
        for end in (door, *ends):
            with end, suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)


@pytest.fixture(scope="module")
def apart(s3, tmp_path_factory):
    """The API, the folder, and a way to open the relay through which alone the worker reaches the bucket."""
    folder, port = tmp_path_factory.mktemp("apart"), servers.free_port()
    reachable = partial(relay, port, int(s3["AWS_ENDPOINT_URL"].rpartition(":")[2]))
    shared = {"WHYFIT_STORAGE_URL": "s3://models/one", "WHYFIT_DATABASE_URL": f"sqlite:///{folder}/shared.db", **s3}
    with ExitStack() as stack:
        shared["WHYFIT_BROKER_URL"] = stack.enter_context(servers.Redis()).url
        api = stack.enter_context(Service(folder, [*API_ALONE, "--data-dir", "api"], **shared))
        own = shared | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}"}
        log = stack.enter_context((folder / "log").open("w"))
        with reachable():
            stack.enter_context(Process(folder, [WHYFIT, "worker", "--data-dir", "worker"], log, log, **own))
            api.wait_until_warm()
        yield api, folder, reachable


def test_a_worker_on_another_machine_trains_from_the_bucket(apart, tmp_path):
    (api, folder, reachable), blobs = apart, BucketBlobs.open("s3://models/one", tmp_path, 0)
    *ids, test = (api.upload(csv(mixed(seed=seed))) for seed in range(3))
    (folder / "api/cache").rename(tmp_path / "lost")
    with reachable():
        run = api.train({"dataset": ids, "test_dataset": test, **QUICK_RIDGE})
    assert run["scores"]["test"] < run["scores"]["baseline"] / 2
    assert len(api.predict(run, mixed(3).to_dicts())["predictions"]) == 3
    assert len(api.get(f"/runs/{run['id']}/predictions")["items"]) == 400
    eventually(lambda: api.http.get("/readyz").is_success)
    assert blobs.folders_in(blobs.run(run["id"])) == ["1"]

    for path in (f"/runs/{run['id']}", f"/datasets/{test}"):
        assert api.http.delete(path).status_code == 204
    assert blobs.written_at(blobs.run(run["id"])) == blobs.written_at(blobs.dataset(test)) == 0


def test_a_run_waits_for_a_bucket_that_is_away(apart):
    api, folder, reachable = apart
    told = len((folder / "log").read_text())
    run = api.submit({"dataset": api.upload(csv(mixed())), **QUICK_RIDGE})
    eventually(lambda: "Waiting for the bucket" in (folder / "log").read_text()[told:], 60)
    with reachable():
        assert api.finish(run)["status"] == "succeeded"


def stored(blobs, name):
    (folder := blobs.dataset(name * 24)).mkdir(parents=True)
    (folder / "original").write_text(name * 100)
    blobs.flush(folder)
    return folder / "original"


def test_the_cache_drops_its_oldest_copies_and_fetches_them_again(s3, tmp_path):
    blobs = BucketBlobs.open("s3://models/two", tmp_path, 250)
    files = [stored(blobs, name) for name in "abc"]
    for age, file in enumerate(files):
        os.utime(file, (0, time.time() - IN_USE_SECONDS - 10 * age))
    blobs.trim()
    assert [file.exists() for file in files] == [True, True, False]
    assert blobs.fetch(files[2]).read_text() == "c" * 100
    with pytest.raises(FileNotFoundError):
        blobs.fetch(files[2].with_name("absent"))


@pytest.mark.parametrize("empty_database", ["sqlite"], indirect=True)
def test_an_orphan_leaves_the_bucket(s3, database, tmp_path, monkeypatch):
    blobs = BucketBlobs.open("s3://models/three/", tmp_path, 0)
    orphans.mark(database, blobs)
    folder = stored(blobs, "a").parent
    orphans.remove(database, blobs)
    assert blobs.written_at(folder)
    monkeypatch.setattr(orphans, "YOUNG_SECONDS", -60)
    orphans.remove(database, blobs)
    assert not blobs.written_at(folder)


def test_wrong_credentials_stop_the_start_with_their_cause(s3, tmp_path):
    environment = clean_environment(**s3 | {"WHYFIT_STORAGE_URL": "s3://models", "AWS_SECRET_ACCESS_KEY": "not-it"})
    ended = subprocess.run([WHYFIT, "migrate"], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert ended.stderr.startswith("whyfit: The bucket s3://models cannot be used: S3 answered SignatureDoesNotMatch")
