from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

import numpy as np
import pandas as pd
import pytest

import whyfit
from tests.support.servers import free_port
from tests.support.tables import QUICK_RIDGE, csv, mixed
from whyfit.client import ServiceError
from whyfit.errors import WhyfitError


@pytest.fixture
def client(embedded):
    with whyfit.Client(embedded.url) as client:
        yield client


@contextmanager
def unreliable(service):
    """A proxy that, of each three calls, is busy for one, and passes on the next but loses its reply."""
    calls = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            calls.append(body := self.rfile.read(int(self.headers["Content-Length"])))
            status, content = 503, b""
            if len(calls) % 3 != 1:
                reply = service.http.post(
                    self.path, content=body, headers={"Idempotency-Key": self.headers["Idempotency-Key"]}
                )
                status, content = reply.status_code, reply.content
            if len(calls) % 3 != 2:
                self.send_response_only(status)
                self.send_header("Retry-After", "0")
                self.end_headers()
                self.wfile.write(content)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_from_a_data_frame_to_a_remedy_a_check_and_predictions(client, tmp_path):
    run = client.train(
        {"dataset": client.upload(mixed().drop("w").to_pandas()).id, "target": "y", "model": {"family": "tree"}}
    )
    better = client.apply(run.id)
    assert better.scores.validation == pytest.approx(client.diagnose(run).remedies[0].measured.after)
    assert (better.parent, len(client.metrics(better).folds)) == (run.id, 5)
    client.download(better, tmp_path / "model.zip")
    own = whyfit.load(tmp_path / "model.zip").predict(mixed(5), interval=0.9)
    of_numpy = [row | {"w": np.int64(1), "a": pd.NA, "b": pd.NaT} for row in mixed(5).to_dicts()]
    assert whyfit.load(tmp_path / "model.zip").predict(of_numpy).predictions == own.predictions
    for rows in (mixed(5), of_numpy, csv(mixed(5))):
        np.testing.assert_allclose(client.predict(better, rows, interval=0.9).intervals, own.intervals)
    checked = client.check(better, client.upload(mixed(seed=1).with_columns(y=0.5)))
    assert "Train/test mismatch" in client.html(checked)
    with pytest.raises(WhyfitError, match="no remedy that a rerun can carry out"):
        client.apply(checked)


def test_a_call_that_is_sent_again_makes_one_dataset_and_one_run(client, embedded, tmp_path):
    (tmp_path / "sent again.csv").write_bytes(csv(mixed()))
    with unreliable(embedded) as url, whyfit.Client(url) as flaky:
        dataset = flaky.upload(tmp_path / "sent again.csv")
        run = flaky.submit({"dataset": dataset.id, **QUICK_RIDGE})
    assert [each["rows"] for each in embedded.get("/datasets")["items"] if each["name"] == "sent again.csv"] == [200]
    assert [each.id for each in client.runs(dataset=dataset.id)] == [run.id]


def test_errors_have_their_codes(client, endless):
    dataset = client.upload(endless[0])
    with pytest.raises(ServiceError, match="Did you mean") as refused:
        client.submit({"dataset": dataset.id, "target": "Y"})
    assert (refused.value.code, refused.value.status, refused.value.faults[0].pointer) == (
        "invalid_spec",
        422,
        "/target",
    )
    run = client.submit({"dataset": dataset.id, **endless[1]})
    with pytest.raises(TimeoutError):
        client.wait(run, timeout=0.1)
    assert client.cancel(run).status == "cancelled"
    with pytest.raises(ServiceError, match="was cancelled"):
        client.diagnose(run)
    with pytest.raises(ServiceError, match="No service answers") as refused:
        whyfit.Client(f"http://user:hush@127.0.0.1:{free_port()}", retries=0).run(run)
    assert (refused.value.code, "hush" in str(refused.value)) == ("unreachable", False)
