"""Logs, metrics and readiness, with a database that comes and goes."""

import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support import servers
from tests.support.service import Service, eventually
from tests.support.tables import ENDLESS_NETWORK, QUICK_RIDGE, csv, mixed

KEY, PASSWORD = "a-key-of-the-api", "a-password-of-the-database"


@pytest.fixture(scope="module")
def stack(tmp_path_factory, require):
    require(servers.postgres_folder(), "PostgreSQL")
    log = tmp_path_factory.mktemp("monitored") / "log"
    with servers.Postgres(PASSWORD) as postgres, log.open("a") as stderr:
        settings = {"WHYFIT_DATABASE_URL": postgres.url, "WHYFIT_API_KEY": KEY, "WHYFIT_LOG_LEVEL": "debug"}
        with Service(log.parent, stderr=stderr, WHYFIT_LEASE_SECONDS="2", **settings) as service:
            service.http.headers["Authorization"] = f"Bearer {KEY}"
            spec = {"dataset": service.upload(csv(mixed())), **QUICK_RIDGE}
            yield service, spec, postgres, log


def figures(service):
    families = text_string_to_metric_families(service.http.get("/metrics").text)
    return {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}


def test_each_line_of_the_log_names_its_request_and_its_run(stack):
    service, spec, _, log = stack
    reply = service.http.post("/runs", json=spec, headers={"X-Request-ID": "mine-1", "Prefer": "wait=120"})
    assert reply.headers["X-Request-ID"] == "mine-1"
    given = service.http.get(f"/diagnose/{reply.json()['id']}").headers["X-Request-ID"]

    def lines():
        about = (json.loads(line) for line in log.read_text().splitlines(True) if line.endswith("\n"))
        found = {
            (re.sub("/diagnose/.*", "/diagnose", line["message"]), line.get("request_id"))
            for line in about
            if line.get("run_id") == reply.json()["id"]
        }
        return len(found) == 4 and found

    workers = {("The run started", None), ("The run succeeded", None)}
    assert eventually(lines) == {("POST /runs", "mine-1"), ("GET /diagnose", given), *workers}


def test_the_metrics_count_requests_by_route_and_runs_by_status(stack):
    service, spec, _, _ = stack
    before = figures(service)
    service.get(f"/runs/{service.train(spec)['id']}/model")
    eventually(lambda: ("whyfit_requests_total", "GET", "/runs/{run_id}/model", "200") in figures(service))
    after = figures(service)
    assert after["whyfit_runs", "succeeded"] == before["whyfit_runs", "succeeded"] + 1
    assert (after["whyfit_workers", "cpu"], after["whyfit_queued_runs", "cpu"]) == (1, 0)
    assert service.get("/readyz") == {"status": "ok"}
    assert service.get("/workers")["items"][0]["memory"] > 2**28


def test_while_the_database_is_away_calls_get_503_and_the_run_in_hand_goes_on(stack):
    service, spec, postgres, log = stack
    endless = spec | {"model": ENDLESS_NETWORK}
    with ThreadPoolExecutor(50) as pool:
        waiting = pool.submit(service.submit, endless, wait=120)
        (run,) = eventually(lambda: service.get("/runs?status=running")["items"])
        postgres.stop()
        assert waiting.result()["id"] == run["id"]  # it was accepted, so its answer is 202
        reply = service.http.post("/runs", json=spec)
        assert (reply.status_code, reply.json()["code"], reply.headers["Retry-After"]) == (
            503,
            "database_unavailable",
            "5",
        )
        assert figures(service)["whyfit_database_up",] == 0
        eventually(lambda: "No database" in service.http.get("/readyz").text)
        postgres.start()
        service.get("/runs")
        with servers.frozen(postgres.processes()):
            assert {each["code"] for each in pool.map(lambda _: service.get("/runs", expect=503), range(50))} == {
                "database_unavailable"
            }
            assert service.get("/healthz") == {"status": "ok"}
    eventually(lambda: service.http.get("/readyz").is_success)
    service.json("POST", f"/runs/{run['id']}/cancel")
    assert [data["status"] for _, kind, data in service.events(run) if kind == "status"] == [
        "queued",
        "running",
        "cancelled",
    ]

    service.http.get(f"/{KEY}/{PASSWORD}")
    eventually(lambda: "GET /***/***" in log.read_text())
    assert (KEY in log.read_text(), PASSWORD in log.read_text()) == (False, False)
