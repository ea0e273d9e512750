"""Timing a service's runs, watching its memory, and printing tables."""

import statistics
import subprocess
import time
from pathlib import Path

import polars as pl

from tests.support.service import ROOT, clean_environment

PEERS = ROOT / ".tools/peers/bin"
"""Their pins clash with ours, so they have an environment of their own, which `make bench` makes."""
PEERS_ENVIRONMENT = {"MLFLOW_DISABLE_TELEMETRY": "true", "DO_NOT_TRACK": "true"}


def timed(service, spec, repeats):
    """The median seconds from submit to result, and the last run."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        run = service.train(spec)
        times.append(time.perf_counter() - start)
    return statistics.median(times), run


def fixed_cost(service):
    """The median seconds, from submit to result, of a run that has next to nothing to do."""
    return timed(service, service.wait_until_warm(), 41)[0]


def finished_with_peak(service, spec, field="VmRSS"):
    """The run, and the most bytes that all the service's processes held at once, sampled every 20 ms."""
    run, processes, peak = service.submit(spec), service.processes(), 0
    while run["status"] in ("queued", "running"):
        for _ in range(25):
            peak = max(peak, sum(memory_of(process, field) for process in processes))
            time.sleep(0.02)
        run = service.get(f"/runs/{run['id']}")
    assert run["status"] == "succeeded", run["error"]
    return run, peak


def as_peer(module, *arguments):
    """What a module prints in the peers' environment."""
    command = [PEERS / "python", "-m", module, *map(str, arguments)]
    environment = clean_environment(**PEERS_ENVIRONMENT)
    ended = subprocess.run(command, cwd=ROOT, env=environment, text=True, capture_output=True)
    assert not ended.returncode, ended.stderr
    return ended.stdout


def folds_of(service, run):
    return pl.read_csv(service.http.get(f"/runs/{run['id']}/predictions?format=csv").content)["fold"].to_numpy()


def watch_memory(service):
    """Starts a fresh training process. Gives a function for the peak since then, in bytes above the idle size."""
    service.replace_trainer()
    return watch_rise([service.child("worker"), service.child("trainer")])


def watch_rise(processes):
    """Gives a function for the sum of the processes' peaks since now, in bytes above their size now."""
    idle = sum(memory_of(process, "VmRSS") for process in processes)
    for process in processes:
        Path(f"/proc/{process.pid}/clear_refs").write_text("5")
    return lambda: max(sum(memory_of(process, "VmHWM") for process in processes) - idle, 0)


def print_head(*titles):
    print_row(*titles)
    print("|---" * len(titles) + "|")


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def memory_of(process, field):
    line = next(line for line in Path(f"/proc/{process.pid}/status").read_text().splitlines() if line.startswith(field))
    return int(line.split()[1]) * 1024
