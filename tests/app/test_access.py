import os
import shutil
import subprocess

import pytest

from tests.support.service import WHYFIT, Service, clean_environment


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


def test_with_a_key_every_call_but_the_health_check_needs_it(tmp_path):
    with Service(tmp_path, [WHYFIT, "api", "--port", "0"], WHYFIT_API_KEY="secret") as service:
        assert service.get("/healthz") == {"status": "ok"}
        for headers in ({}, {"Authorization": "Bearer wrong"}):
            assert service.get("/runs", expect=401, headers=headers)["code"] == "unauthorized"
        assert service.get("/runs", headers={"Authorization": "Bearer secret", "Host": "whyfit.example"})["items"] == []


def test_the_default_is_loopback_and_binding_wider_needs_a_key(embedded, tmp_path):
    assert embedded.url.startswith("http://127.0.0.1:")
    command = [WHYFIT, "serve", "--host", "0.0.0.0", "--port", "0"]
    result = subprocess.run(command, cwd=tmp_path, env=clean_environment(), capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    assert result.stderr.startswith("whyfit: ")
    assert "WHYFIT_API_KEY" in result.stderr


def test_the_docs_page_shows_every_call_with_no_other_host(embedded, require, tmp_path):
    browser = require(shutil.which("chromium"), "Chromium")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
    flags += [
        "--disable-component-update",
        "--disable-sync",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ]
    flags += [
        f"--user-data-dir={tmp_path}",
        "--virtual-time-budget=10000",
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
    ]
    page = subprocess.run(
        [browser, *flags, "--dump-dom", f"{embedded.url}/docs"], capture_output=True, text=True, timeout=90
    )
    for path in embedded.get("/openapi.json")["paths"]:
        assert f'data-path="{path}"' in page.stdout
