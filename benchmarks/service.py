"""What the service costs in itself: to start, to stand idle, and for each run."""

import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack

import httpx

from benchmarks.measure import PEERS, PEERS_ENVIRONMENT, fixed_cost, memory_of, print_head, print_row
from tests.support import servers
from tests.support.service import WHYFIT, Process, Service, clean_environment, eventually

MOST_FIXED_SECONDS = {"SQLite alone": 0.15, "Redis and PostgreSQL": 0.075}
MOST_SECONDS_TO_START, MOST_IDLE_SHARE = 3, 0.05
STARTS, IDLE_SECONDS = 3, 10


def seconds_until(url, start):
    with httpx.Client(trust_env=False) as http:
        eventually(lambda: servers.accepts(httpx.URL(url).port) and http.get(url).is_success, seconds=90)
    return time.perf_counter() - start


def started(folder, settings):
    """The seconds until /readyz, and until a first run has ended."""
    start = time.perf_counter()
    with Service(folder, **settings) as service:
        ready = seconds_until(f"{service.url}/readyz", start)
        service.wait_until_warm()
        first = time.perf_counter() - start
        service.stop()  # a worker that was killed would count as alive in the next start
        return ready, first


def idle_share(service):
    def used():
        return sum(sum(process.cpu_times()[:2]) for process in service.processes())

    before = used()
    time.sleep(IDLE_SECONDS)
    return (used() - before) / IDLE_SECONDS


def measure(name, folder, settings):
    ready, first = map(statistics.median, zip(*(started(folder, settings) for _ in range(STARTS)), strict=True))
    with Service(folder, **settings) as service:
        service.train(service.wait_until_warm() | {"model": {"family": "mlp", "epochs": 1}})  # all is now loaded
        fixed, idle = fixed_cost(service), idle_share(service)
        size = sum(memory_of(process, "VmRSS") for process in service.processes())
    print_row(name, f"{ready:.1f}", f"{first:.1f}", f"{1000 * fixed:.0f}", f"{idle:.1%}", f"{size / 1e6:.0f}")
    return ready <= MOST_SECONDS_TO_START and fixed <= MOST_FIXED_SECONDS[name] and idle < MOST_IDLE_SHARE


def of_mlflow(folder):
    start, port = time.perf_counter(), servers.free_port()
    command = [PEERS / "mlflow", "server", "--port", str(port), "--workers", "1"]
    with Process(folder, command, subprocess.DEVNULL, subprocess.DEVNULL, **PEERS_ENVIRONMENT):
        print_row("`mlflow server`", f"{seconds_until(f'http://127.0.0.1:{port}/health', start):.1f}", *[""] * 4)


def seconds_of(*command):
    def once():
        start = time.perf_counter()
        subprocess.run(command, check=True, capture_output=True, env=clean_environment(**PEERS_ENVIRONMENT))
        return time.perf_counter() - start

    return statistics.median(once() for _ in range(STARTS))


def main():
    print_head("Stack", "Ready, s", "First result, s", "Fixed cost, ms", "Idle, of a core", "Idle size, MB")
    with ExitStack() as stack:
        folders = [stack.enter_context(tempfile.TemporaryDirectory()) for _ in range(3)]
        met = measure("SQLite alone", folders[0], {})
        redis, postgres = stack.enter_context(servers.Redis()), stack.enter_context(servers.Postgres())
        urls = {"WHYFIT_BROKER_URL": redis.url, "WHYFIT_DATABASE_URL": postgres.url}
        met &= measure("Redis and PostgreSQL", folders[1], urls)
        of_mlflow(folders[2])
    print()
    print_head("Start of", "whyfit, s", "Peer", "Peer, s")
    pairs = {
        "The command line": ((WHYFIT, "--help"), "`mlflow --help`", (PEERS / "mlflow", "--help")),
        "Python": (
            (sys.executable, "-c", "from whyfit import train"),
            "Importing pandas and scikit-learn",
            (sys.executable, "-c", "import pandas, sklearn.model_selection"),
        ),
    }
    for name, (own, title, peer) in pairs.items():
        print_row(name, f"{(ours := seconds_of(*own)):.2f}", title, f"{(theirs := seconds_of(*peer)):.2f}")
        met &= ours <= theirs
    sys.exit(not met)


if __name__ == "__main__":
    main()
