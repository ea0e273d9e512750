import re
import subprocess
from itertools import product

import pytest

from app.access import COOKIE, session
from app.api import create_app
from app.context import Context
from app.routes import pages
from db.settings import Settings
from db.store import Store
from tests.support.service import API_ALONE, WHYFIT, Service, clean_environment
from workers.queue import Queue

KEY = "the-key"


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Host": "evil.example"}, 403),
        ({"Origin": "http://evil.example"}, 403),
    ],
)
def test_without_a_key_a_page_from_elsewhere_cannot_drive_the_service(embedded, headers, status):
    assert embedded.http.get("/runs", headers=headers).status_code == status


@pytest.fixture(scope="module")
def keyed(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("keyed"), API_ALONE, WHYFIT_API_KEY=KEY) as service:
        yield service


def test_with_a_key_no_route_but_the_probes_is_open(keyed, tmp_path):
    store = Store.open(Settings(data_dir=tmp_path, database_url=None, broker_url=None, storage_url=None))
    app = create_app(Context(store, Queue(store.settings)))
    paths = {*app.openapi()["paths"], *(route.path for route in app.routes if hasattr(route, "path"))}
    paths |= {route.path for route in pages.router.routes}
    assert {"/", "/docs", "/openapi.json", "/metrics", "/runs/{run_id}/events"} < paths
    wrong = [
        {},
        {"Authorization": f"Bearer {KEY}x"},
        {"Accept": "text/html"},
        {"Cookie": f"{COOKIE}={session('x', 2**33)}"},
    ]
    for path, method, headers in product(paths - {"/healthz", "/readyz"}, ("GET", "POST", "DELETE", "HEAD"), wrong):
        assert keyed.http.request(method, re.sub("{.*?}", "a" * 24, path), headers=headers).status_code == 401, path
    assert keyed.get("/runs", expect=401)["code"] == "unauthorized"
    assert keyed.get("/healthz") == {"status": "ok"}
    assert keyed.get("/readyz", expect=503)["detail"] == "No worker can be reached."
    assert keyed.get("/runs", headers={"Authorization": f"Bearer {KEY}", "Host": "whyfit.example"})["items"] == []


def test_a_page_exchanges_the_key_for_a_cookie_that_other_pages_cannot_use(keyed):
    assert "/session" in keyed.http.get("/docs", headers={"Accept": "text/html"}).text
    cookie = keyed.http.post("/session", headers={"Authorization": f"Bearer {KEY}"}).headers["Set-Cookie"]
    assert ("HttpOnly" in cookie, "SameSite=strict" in cookie, KEY in cookie) == (True, True, False)
    assert keyed.get("/openapi.json", headers={"Origin": keyed.url})["security"] == [{"key": []}]
    assert keyed.json("POST", "/runs", 403, headers={"Origin": "http://127.0.0.1:1"})["code"] == "origin_refused"
    keyed.http.cookies.clear()
    keyed.get("/runs", expect=401, headers={"Cookie": f"{COOKIE}={session(KEY, 1)}"})


def test_the_default_is_loopback_and_binding_wider_needs_a_key(embedded, tmp_path):
    assert embedded.url.startswith("http://127.0.0.1:")
    command = [WHYFIT, "serve", "--host", "0.0.0.0", "--port", "0"]
    result = subprocess.run(command, cwd=tmp_path, env=clean_environment(), capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    assert result.stderr.startswith("whyfit: ")
    assert "WHYFIT_API_KEY" in result.stderr
