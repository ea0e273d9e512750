"""A 500-row ridge run with its standard diagnosis, from submit to verdict, on a warm service."""

import statistics
import sys
import tempfile
import time

import polars as pl

from benchmarks.measure import print_head, print_row
from benchmarks.tables import Shape, generate
from tests.support.service import SHARED, Service

TARGET_SECONDS = 1
REPEATS = 7
ROWS = 500
PUBLIC = {"california_housing": "median_house_value", "cpu_act": "target", "diamonds": "price", "kin8nm": "y"}


def tables():
    for name, shape in {"10 numbers": Shape(ROWS, 10), "50 numbers, 5 categories": Shape(ROWS, 50, 5, 8)}.items():
        yield name, generate(shape, 1)[0].csv("value"), "y"
    for name, target in PUBLIC.items() if SHARED.is_dir() else ():
        frame = pl.read_csv(SHARED / "tables" / f"{name}.csv.gz", infer_schema=False)
        yield name, frame.sample(ROWS, seed=1).write_csv().encode(), target


def main():
    print_head("Table", "Median, s", "Slowest, s")
    slowest = 0
    with tempfile.TemporaryDirectory() as folder, Service(folder) as service:
        service.wait_until_warm()
        for name, file, target in tables():
            spec, times = {"dataset": service.upload(file), "target": target, "model": {"family": "ridge"}}, []
            for seed in range(REPEATS):
                start = time.perf_counter()
                service.get(f"/diagnose/{service.train(spec | {'seed': seed})['id']}")
                times.append(time.perf_counter() - start)
            print_row(name, f"{statistics.median(times):.2f}", f"{max(times):.2f}")
            slowest = max(slowest, *times)
    sys.exit(slowest > TARGET_SECONDS)


if __name__ == "__main__":
    main()
