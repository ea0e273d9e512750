"""A 1 GB CSV from curl to a stored dataset, against Polars reading the same file and doing nothing else."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
import psutil

from benchmarks.measure import print_head, print_row
from tests.support.service import Service

BYTES = 10**9
LEAST_SPEED, MOST_MEMORY = 0.5, 10**9
REPEATS = 3
_ROWS = 200_000
_PEER = "import polars, sys, time; t = time.time(); polars.read_csv(sys.argv[1], {}); print(time.time() - t)"


def numeric(random):
    floats = {f"x{at}": random.normal(size=_ROWS).round(6) for at in range(18)}
    return pl.DataFrame(floats | {"count": random.integers(0, 1000, _ROWS), "y": random.integers(0, 2, _ROWS)})


def mixed(random):
    cities = np.array([f"City {at}" if at % 50 else f"City {at}, North" for at in range(1000)])
    columns = {
        "id": "u" + pl.Series(random.integers(0, 2**62, _ROWS)).cast(pl.String),
        "day": pl.Series(random.integers(18_000, 20_000, _ROWS)).cast(pl.Date),
        "at": pl.from_epoch(pl.Series(random.integers(16 * 10**8, 17 * 10**8, _ROWS))).dt.strftime("%F %T"),
        "city": random.choice(cities, _ROWS),
        "plan": random.choice(["free", "basic", "pro"], _ROWS),
        "ok": random.random(_ROWS) < 0.5,
        "count": random.integers(0, 1000, _ROWS),
    }
    gaps = {
        f"x{at}": np.where(random.random(_ROWS) < 0.05, np.nan, random.normal(size=_ROWS).round(4)) for at in range(8)
    }
    return pl.DataFrame(columns | gaps, nan_to_null=True)


def peer(path, arguments):
    """In a fresh process, as the upload's memory is fresh."""
    return float(subprocess.check_output([sys.executable, "-c", _PEER.format(arguments), path]))


def upload(service, path):
    """Seconds, the API's peak memory, and how long each call made meanwhile took."""
    api, peak, waits, start = psutil.Process(service.process.pid), 0, [], time.perf_counter()
    command = ["curl", "-sS", "--fail", "-o", "/dev/null", "-X", "POST", "-T", path, f"{service.url}/datasets"]
    with subprocess.Popen(command) as curl:
        while curl.poll() is None:
            asked = time.perf_counter()
            service.get("/runs")
            waits.append(time.perf_counter() - asked)
            peak = max(peak, api.memory_info().rss)
            time.sleep(0.05)
    seconds = time.perf_counter() - start
    assert curl.returncode == 0
    service.http.delete(f"/datasets/{service.get('/datasets')['items'][0]['id']}")
    return seconds, peak, waits


def main():
    print_head(
        "Table", "Upload, s", "Polars as strings, s", "Polars with types, s", "Speed", "Peak RSS, MB", "Other calls, ms"
    )
    missed = False
    for make in (numeric, mixed):
        with tempfile.TemporaryDirectory() as folder, Service(folder) as service:
            path, random = Path(folder) / "table.csv", np.random.default_rng(0)
            with path.open("wb") as file:
                while file.tell() < BYTES:
                    make(random).write_csv(file, include_header=not file.tell())
            service.wait_until_warm()
            rounds = [
                (*upload(service, path), peer(path, "infer_schema=False"), peer(path, "try_parse_dates=True"))
                for _ in range(REPEATS)
            ]
        seconds, peaks, waits, *peers = zip(*rounds, strict=True)
        ours, strings, typed = map(statistics.median, (seconds, *peers))
        speed, calls = min(strings, typed) / ours, 1000 * np.concatenate(waits)
        times = (f"{each:.1f}" for each in (ours, strings, typed))
        others = f"median {np.median(calls):.0f}, slowest {calls.max():.0f}"
        print_row(make.__name__, *times, f"{speed:.2f}", f"{max(peaks) / 1e6:.0f}", others)
        missed |= speed < LEAST_SPEED or max(peaks) > MOST_MEMORY
    sys.exit(missed)


if __name__ == "__main__":
    main()
