"""Timing a service's runs, watching its memory, and printing tables."""

import statistics
import time
from pathlib import Path

import polars as pl


def timed(service, spec, repeats):
    """The median seconds from submit to result, and the last run."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        run = service.train(spec)
        times.append(time.perf_counter() - start)
    return statistics.median(times), run


def folds_of(service, run):
    return pl.read_csv(service.http.get(f"/runs/{run['id']}/predictions?format=csv").content)["fold"].to_numpy()


def watch_memory(service):
    """Starts a fresh training process. Gives a function for the peak since then, in bytes above the idle size."""
    service.replace_trainer()
    processes = [service.child("worker"), service.child("trainer")]
    idle = sum(_memory(process, "VmRSS") for process in processes)
    for process in processes:
        Path(f"/proc/{process.pid}/clear_refs").write_text("5")
    return lambda: sum(_memory(process, "VmHWM") for process in processes) - idle


def print_head(*titles):
    print_row(*titles)
    print("|---" * len(titles) + "|")


def print_row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def _memory(process, field):
    line = next(line for line in Path(f"/proc/{process.pid}/status").read_text().splitlines() if line.startswith(field))
    return int(line.split()[1]) * 1024
