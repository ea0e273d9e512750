import base64
import hmac
import json
import queue
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from app.webhooks import allowed
from db.settings import Settings
from tests.support.service import API_ALONE, Service, eventually
from tests.support.tables import QUICK, csv, mixed
from whyfit.errors import SpecError

SECRET = b"thirty-two bytes of shared text!"
ENCODED = f"whsec_{base64.b64encode(SECRET).decode()}"


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body, status = self.rfile.read(int(self.headers["Content-Length"])), self.server.status
        self.server.calls.put((self.path, self.headers, body))
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()


@pytest.fixture
def receiver():
    with ThreadingHTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.calls, server.status, server.host = queue.SimpleQueue(), 204, f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def message(receiver):
    """The next one, whose signature is checked as the standard describes."""
    path, headers, body = receiver.calls.get(timeout=60)
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    assert headers["webhook-signature"] == f"v1,{base64.b64encode(hmac.digest(SECRET, signed, 'sha256')).decode()}"
    assert path == "/hook?token=1"
    return headers["webhook-id"], json.loads(body)


def test_a_webhook_is_signed_and_retried_across_a_restart_and_follows_no_redirect(receiver, tmp_path):
    settings = {"WHYFIT_WEBHOOK_HOSTS": f"hooks.example, {receiver.host}", "WHYFIT_WEBHOOK_SECRET": ENCODED}
    spec = {"target": "y", "model": {"family": "ridge"}, "webhook": f"http://{receiver.host}/hook?token=1", **QUICK}
    receiver.status = 307
    with Service(tmp_path, API_ALONE, **settings) as api:
        spec["dataset"] = api.upload(csv(mixed()))
        cancelled, trained = api.json("POST", f"/runs/{api.submit(spec)['id']}/cancel"), api.submit(spec)
        first = message(receiver)
        assert first[1] == {"type": "run.cancelled", "timestamp": cancelled["finished_at"], "data": cancelled}
        assert message(receiver) == first
        assert "whyfit_undelivered_webhooks 1.0" in api.http.get("/metrics").text
        api.stop()

    receiver.status, receiver.calls = 204, queue.SimpleQueue()
    with Service(tmp_path, **settings) as service:
        sent = dict(message(receiver) for _ in range(2))
        assert sent.pop(first[0]) == first[1]
        assert [(each["type"], each["data"]) for each in sent.values()] == [("run.succeeded", service.finish(trained))]
        eventually(lambda: "whyfit_undelivered_webhooks 0.0" in service.http.get("/metrics").text)


def test_with_no_host_listed_a_webhook_is_refused_at_submit(embedded, receiver):
    spec = {"dataset": embedded.upload(csv(mixed())), "target": "y", "webhook": f"http://{receiver.host}/"}
    (fault,) = embedded.json("POST", "/runs", 422, json=spec)["errors"]
    assert (fault["pointer"], "WHYFIT_WEBHOOK_HOSTS" in fault["detail"]) == ("/webhook", True)
    assert receiver.calls.empty()


LISTED = Settings(webhook_hosts="Hooks.example,one.example:8443", webhook_secret=ENCODED)


@pytest.mark.parametrize("url", ["https://hooks.example/a", "http://HOOKS.example:81", "https://one.example:8443/"])
def test_a_listed_host_is_allowed(url):
    assert allowed(url, LISTED).host.endswith(".example")


@pytest.mark.parametrize(
    "url",
    [
        "",
        "hooks.example",
        "ftp://hooks.example",
        "https://one.example/",
        "https://sub.hooks.example",
        "https://hooks.example.other.example",
        "https://hooks.example@other.example",
        "https://user:password@hooks.example",
        "https://other.example/hooks.example",
        "https://hooks.example:99999",
        "https://hooks.example/\n",
    ],
)
def test_any_other_url_is_refused(url):
    with pytest.raises(SpecError):
        allowed(url, LISTED)
