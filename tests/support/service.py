"""A real whyfit process, and a client for it."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import httpx
import psutil

ROOT = Path(__file__).parents[2]
SHARED = ROOT.parent / "shared"
WHYFIT = str(Path(sys.executable).with_name("whyfit"))
API_ALONE = (WHYFIT, "api", "--port", "0")


def clean_environment(**extra):
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("WHYFIT_", "AWS_"))}
    return inherited | {"WHYFIT_LOG_LEVEL": "warning"} | extra


def eventually(check, seconds=30):
    """The first true answer."""
    deadline = time.monotonic() + seconds
    while not (answer := check()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.02)
    return answer


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


class Process:
    """With its children."""

    def __init__(self, folder, command, stdout=None, stderr=None, **environment):
        self.process = subprocess.Popen(
            command,
            cwd=folder,
            env=clean_environment(**environment),
            stdout=stdout,
            stderr=stderr,
            text=True,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a shell ignores it in background jobs
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()

    def kill(self):
        for process in self.processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.process.wait()

    def stop(self):
        processes = self.processes()
        self.process.terminate()
        eventually(lambda: not any(map(is_alive, processes)))

    def processes(self):
        with suppress(psutil.NoSuchProcess):
            if self.process.poll() is None:  # or its id may be another's by now
                main = psutil.Process(self.process.pid)
                return [main, *main.children(recursive=True)]
        return []

    def child(self, command):
        """The `worker` or the `trainer` process."""

        def find():
            with suppress(psutil.Error):
                return next((each for each in self.processes() if command in each.cmdline()), None)

        return eventually(find)


class Service(Process):
    def __init__(self, folder, command=(WHYFIT, "serve", "--port", "0"), stderr=None, **environment):
        super().__init__(folder, command, subprocess.PIPE, stderr, **environment)
        lines = (re.search(r"listening on (http://[^,]+)", line) for line in self.process.stdout)
        found = next(filter(None, lines), None)
        assert found, "the service did not start"
        self.url = found[1]
        self.http = httpx.Client(base_url=self.url, timeout=150, trust_env=False)

    def __exit__(self, *_):
        self.http.close()
        self.kill()
        self.process.stdout.close()

    def json(self, method, path, expect=200, **request):
        reply = self.http.request(method, path, **request)
        assert reply.status_code == expect, reply.text
        return reply.json()

    def get(self, path, **request):
        return self.json("GET", path, **request)

    def upload(self, content, **query):
        return self.json("POST", "/datasets", 201, content=content, params=query)["id"]

    def submit(self, spec, path="/runs", wait=0):
        return self.json("POST", path, 202, json=spec, headers={"Prefer": f"wait={wait}"})

    def train(self, spec, path="/runs"):
        run = self.submit(spec, path, wait=120)
        assert run["status"] == "succeeded", run
        return run

    def start(self, spec):
        """The run, once it is in its folds."""
        run = self.submit(spec)
        eventually(lambda: self.get(f"/runs/{run['id']}")["progress"]["stage"] == "validating")
        return run

    def wait_until_warm(self):
        """Gives the spec of the tiny run that it waited for."""
        tiny = self.upload("x,y\n" + "".join(f"{x},{x % 7}.5\n" for x in range(20)))
        spec = {"dataset": tiny, "target": "y", "model": {"family": "ridge"}, "diagnosis": {"depth": "quick"}}
        self.train(spec)
        return spec

    def replace_trainer(self):
        trainer = self.child("trainer")
        trainer.kill()
        eventually(lambda: not is_alive(trainer))
        self.wait_until_warm()

    def finish(self, run):
        return self.get(f"/runs/{run['id']}", headers={"Prefer": "wait=120"})

    def events(self, run, **headers):
        """Each as (id, type, data), as they come."""
        with self.http.stream("GET", f"/runs/{run['id']}/events", headers=headers) as reply:
            assert reply.headers["content-type"].startswith("text/event-stream"), reply.read()
            fields = {}
            for line in reply.iter_lines():
                if line:
                    fields.update([line.split(": ", 1)])
                elif "data" in fields:
                    yield int(fields["id"]), fields["event"], json.loads(fields.pop("data"))

    def predict(self, run, rows):
        return self.json("POST", f"/runs/{run['id']}/predict", json={"rows": rows})
