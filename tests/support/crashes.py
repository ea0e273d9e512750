"""An API and two workers, and the faults that they must ride out. The tests run a short form, a benchmark the long."""

import random
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import httpx
import redis
from sqlalchemy import func, select

from db.errors import UnavailableError
from db.settings import Settings
from db.store import Store
from db.tables import UNFINISHED, Run
from tests.support import servers
from tests.support.service import WHYFIT, Process, Service, eventually
from tests.support.tables import QUICK, csv, mixed

LEASE_SECONDS = 3
EMBEDDED_FAULTS = ["kill_worker", "freeze_worker", "kill_api"]
EXTERNAL_FAULTS = [*EMBEDDED_FAULTS, "flush_redis", "restart_redis", "restart_postgres"]
FURTHER_FAULTS = ["kill_trainer", "terminate_worker"]
MODELS = [
    {"family": "forest", "n_estimators": 30},
    {"family": "boosting", "n_estimators": 60, "early_stopping": False},
    {"family": "mlp", "hidden": [16], "epochs": 30, "learning_rate": 0.01, "early_stopping": False},
    {"family": "ridge"},
]


class Stack(ExitStack):
    def __init__(self, folder, external, workers=2, lease_seconds=LEASE_SECONDS):
        super().__init__()
        self.folder, self.port, self.workers = folder, servers.free_port(), []
        self.settings = {"data_dir": str(folder / "data"), "lease_seconds": str(lease_seconds)}
        try:
            if external:
                self.redis, self.postgres = map(self.enter_context, (servers.Redis(), servers.Postgres()))
                self.settings |= {"broker_url": self.redis.url, "database_url": self.postgres.url}
            self.environment = {f"WHYFIT_{name.upper()}": value for name, value in self.settings.items()}
            self.store = Store.open(Settings(**{"database_url": None, "storage_url": None} | self.settings))
            self.callback(self.store.database.engine.dispose)
            self.workers = [self.start_worker() for _ in range(workers)]
            self.api = self.start_api()
            eventually(lambda: len(self.api.get("/workers")["items"]) == workers, seconds=120)
        except BaseException:
            self.close()
            raise

    def start_api(self):
        return self.enter_context(Service(self.folder, [WHYFIT, "api", "--port", str(self.port)], **self.environment))

    def start_worker(self, *prefix):
        return self.enter_context(Process(self.folder, [*prefix, WHYFIT, "worker"], **self.environment))

    def count(self, *conditions):
        with self.store.database.read() as session:
            return session.scalar(select(func.count(Run.id)).where(*conditions))

    def kill_worker(self, at):
        self.workers[at].kill()
        self.workers[at] = self.start_worker()

    def terminate_worker(self, at):
        self.workers[at].process.terminate()
        self.workers[at].process.wait(60)
        self.workers[at] = self.start_worker()

    def kill_trainer(self, at):
        self.workers[at].child("trainer").kill()

    def freeze_worker(self, at):
        """Its child trains on, so that it wakes with a result in hand."""
        with servers.frozen(self.workers[at].processes()[:1]):
            time.sleep(LEASE_SECONDS + 2.5)

    def kill_api(self, _):
        self.api.kill()
        self.api = self.start_api()

    def flush_redis(self, _):
        with redis.Redis(port=self.redis.port, host="127.0.0.1") as client:
            client.flushall()

    def restart_redis(self, _):
        _restart(self.redis)

    def restart_postgres(self, _):
        _restart(self.postgres)


def disturb(stack, count, faults, seed, distinct=None):
    """Submits so many runs while the faults happen, and holds each to an undisturbed run of its spec."""
    chance, dataset = random.Random(seed), stack.api.upload(csv(mixed(400)))
    specs = [
        {"dataset": dataset, "target": "y", "model": MODELS[at % len(MODELS)], "seed": at, **QUICK}
        for at in range(distinct or count)
    ]
    calm = [_result(stack.api, stack.api.finish(run)) for run in [*map(stack.api.submit, specs)]]
    before, faults = stack.count(), chance.sample(faults, len(faults))

    with ThreadPoolExecutor(4) as clients, httpx.Client(base_url=stack.api.url, trust_env=False, timeout=60) as http:
        sent = []
        for done, fault in enumerate(faults, 1):
            numbers = range(len(sent), count * done // len(faults))
            sent += [clients.submit(_submit, http, specs[at % len(specs)], f"{seed}-{at}") for at in numbers]
            eventually(partial(_is_fair, stack, sent), seconds=180)
            time.sleep(chance.uniform(0, 0.1))
            print(f"{fault}, with {len(sent)} runs sent", file=sys.stderr, flush=True)
            getattr(stack, fault)(chance.choice(_training(stack) or range(len(stack.workers))))
        accepted = [each.result() for each in sent]

    eventually(lambda: _is_drained(stack), seconds=120 + count)
    assert stack.count() - before == len({run["id"] for run in accepted}) == count
    tries = Counter()
    for at, run in enumerate(accepted):
        assert _result(stack.api, stack.api.finish(run)) == calm[at % len(specs)]
        statuses = [data["status"] for _, kind, data in stack.api.events(run) if kind == "status"]
        assert [status for status in statuses if status not in UNFINISHED] == ["succeeded"] == statuses[-1:]
        tries[statuses.count("running")] += 1
    return tries


def _restart(server):
    server.stop()
    time.sleep(1)
    server.start()


def _submit(http, spec, key):
    """As a client should: with an idempotency key, until there is an answer."""

    def accepted():
        with suppress(httpx.TransportError):
            reply = http.post("/runs", json=spec, headers={"Idempotency-Key": key})
            assert reply.status_code in (202, 503), reply.text
            if reply.status_code == 202:
                return reply.json()
        time.sleep(0.2)

    return eventually(accepted, seconds=120)


def _is_fair(stack, sent):
    """A run is being trained, if any is left, and none could be hit for the third time."""
    all_sent = all(each.done() for each in sent)
    running, waiting = Run.status == "running", Run.status == "queued"
    with suppress(UnavailableError):
        at_risk = stack.count(running & (Run.lost_leases > 0) | waiting & (Run.lost_leases > 1))
        return not at_risk and (_training(stack) or (all_sent and not stack.count(running | waiting)))


def _is_drained(stack):
    with suppress(UnavailableError):
        return not stack.count(Run.status.in_(UNFINISHED))


def _training(stack):
    """The workers whose child has a table mapped."""

    def is_training(worker):
        with suppress(OSError):
            return any("numbers.npy" in Path(f"/proc/{each.pid}/maps").read_text() for each in worker.processes()[1:])

    return [at for at, worker in enumerate(stack.workers) if is_training(worker)]


def _result(api, run):
    assert run["status"] == "succeeded", run
    told = {name: run[name] for name in ("resolved", "scores", "verdict", "warnings")}
    calls = {call: api.get(f"/runs/{run['id']}/{call}") for call in ("predictions", "model")}
    folds = api.get(f"/runs/{run['id']}/metrics")["folds"]
    return told | calls | {"folds": folds, "new": api.predict(run, mixed(5, seed=1).to_dicts())}
