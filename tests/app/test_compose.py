"""With no Docker engine: Compose resolves the file, and its commands, settings and health checks run on this machine.

Only folders, host names and ports are changed. PostgreSQL is set up here as its image would set it up."""

import json
import os
import re
import subprocess
import sys
from contextlib import ExitStack
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

from tests.support import servers
from tests.support.service import ROOT, Process, Service, clean_environment, eventually
from tests.support.tables import QUICK_RIDGE, csv, mixed


@pytest.fixture(scope="module")
def services(require):
    compose = require(servers.program("docker-compose"), "Compose")
    command = [compose, "--env-file", os.devnull, "--profile", "gpu", "config", "--format", "json"]
    printed = subprocess.run(command, cwd=ROOT, env=clean_environment(), check=True, stdout=subprocess.PIPE).stdout
    return json.loads(printed)["services"]


def test_only_the_api_is_published_on_loopback_and_no_secret_is_in_the_file(services):
    published = [(name, port["host_ip"]) for name, service in services.items() for port in service.get("ports", ())]
    assert published == [("api", "127.0.0.1")]
    settings = [pair for service in services.values() for pair in service.get("environment", {}).items()]
    assert not [name for name, value in settings if value and re.search("(KEY|SECRET|PASSWORD)$", name)]
    stages = re.findall(r"^FROM \S+ AS (\S+)", (ROOT / "Dockerfile").read_text(), re.MULTILINE)
    assert {service["build"]["target"] for service in services.values() if "build" in service} == set(stages[-2:])


def on_this_machine(services, folder, ports):
    text = json.dumps(services).replace("$$", "$").replace("/srv/", f"{folder}/")
    text = re.sub(r"0\.0\.0\.0|(?<=[@/])(postgres|redis)(?=:\d)", "127.0.0.1", text)
    return json.loads(re.sub(r"(?<=[ :\"])(5432|6379|8000)(?=[ /\"\\])", lambda port: str(ports[port[0]]), text))


def test_the_stack_starts_from_nothing_and_trains_behind_its_generated_key(services, require, tmp_path):
    require(servers.program("redis-server") and servers.postgres_folder(), "Redis or PostgreSQL")
    ports = {port: servers.free_port() for port in ("5432", "6379", "8000")}
    services = on_this_machine(
        {name: each for name, each in services.items() if "profiles" not in each}, tmp_path, ports
    )
    path = os.pathsep.join(map(str, [Path(sys.executable).parent, servers.postgres_folder(), os.environ["PATH"]]))

    def settings(name):
        return {key: value for key, value in services[name].get("environment", {}).items() if value} | {"PATH": path}

    def execute(name, *command):
        environment = clean_environment(**settings(name))
        return subprocess.run(command, cwd=tmp_path, env=environment, stdout=subprocess.PIPE, text=True)

    def is_healthy(name):
        kind, *check = services[name]["healthcheck"]["test"]
        return not execute(name, *(["sh", "-c"] if kind == "CMD-SHELL" else []), *check).returncode

    with ExitStack() as stack:
        for name in TopologicalSorter(
            {name: each.get("depends_on", ()) for name, each in services.items()}
        ).static_order():
            for needed, need in services[name].get("depends_on", {}).items():
                eventually(lambda: need["condition"] != "service_healthy" or is_healthy(needed))  # noqa: B023
            if name == "postgres":
                password = Path(settings(name)["POSTGRES_PASSWORD_FILE"]).read_text().strip()
                stack.enter_context(servers.Postgres(password, ports["5432"]))
            elif "restart" not in services[name]:
                assert execute(name, *services[name]["command"]).returncode == 0
            elif name == "api":
                api = stack.enter_context(Service(tmp_path, services[name]["command"], **settings(name)))
            else:
                stack.enter_context(Process(tmp_path, services[name]["command"], **settings(name)))

        api.get("/runs", expect=401)
        api.http.headers["Authorization"] = f"Bearer {execute('api', 'whyfit', 'key').stdout.strip()}"
        run = api.train({"dataset": api.upload(csv(mixed())), **QUICK_RIDGE})
        assert len(api.predict(run, mixed(2).to_dicts())["predictions"]) == 2
        assert (is_healthy("api"), is_healthy("worker"), api.get("/readyz")) == (True, True, {"status": "ok"})
        assert "NOAUTH" in execute("redis", "redis-cli", "-p", str(ports["6379"]), "ping").stdout
        assert not [*tmp_path.glob("data/*.db")]
