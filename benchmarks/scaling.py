"""How time and memory grow with ten times the rows, and ten times the columns; and ridge on 5,000,000 × 50."""

import argparse
import ctypes
import gc
import multiprocessing
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import polars as pl
import psutil

import whyfit
from benchmarks.features.cases import BOOSTING, CLASSES, LINE, NETWORK, QUICK
from benchmarks.features.inputs import orders
from benchmarks.measure import finished_with_peak, memory_of, print_head, print_row, watch_rise
from tests.support.service import Service
from whyfit.data.read import read_table

COLUMNS = 10
SLACK = 1.6
"""For the logarithm of a sort, and for a table that has left the processor's cache."""
LEAST_BYTES = 10**7
"""Less is lost in what the allocator keeps."""
MOST_BYTES = 3 * 10**9

# Rows to start from; and the powers of the rows and of the columns in the method's time. Memory may grow as the table
# does or, where a matrix of rows or columns by themselves is held, as that.
METHODS = {
    "read CSV": (None, 100_000, 1, 1),
    "predict": (None, 100_000, 1, 1),
    "ridge": ({"model": {"family": "ridge"}}, 200_000, 1, 2),
    "lasso": ({"model": {"family": "lasso"}}, 200_000, 1, 2),
    "logistic": ({"model": CLASSES}, 100_000, 1, 2),
    "svm": ({"model": {"family": "svm"}}, 800, 2, 1),
    "svm, approximate": ({"model": {"family": "svm", "components": 300}}, 10_000, 1, 1),
    "tree": ({"model": {"family": "tree"}}, 10_000, 1, 1),
    "forest": ({"model": {"family": "forest", "n_estimators": 10}}, 2_000, 1, 1),
    "boosting": ({"model": BOOSTING | {"n_estimators": 30}}, 20_000, 1, 1),
    "mlp": ({"model": NETWORK}, 10_000, 1, 1),
    "quantile": ({"model": LINE, "preprocess": {"scale": "quantile"}}, 20_000, 1, 2),
    "standard diagnosis": ({"model": {"family": "ridge"}, "diagnosis": {}}, 5_000, 1, 2),
}


def cost(name, rows, columns):
    """Seconds, and the peak in bytes above the process's size with its input. For a process of its own."""

    def readied(rows):
        frame = orders(rows, "numbers", name == "logistic", seed=3, numeric=columns)
        if name == "read CSV":
            return partial(read_table, frame.write_csv().encode())
        if name == "predict":
            return partial(whyfit.train(frame[:500], {"target": "y", "model": LINE, **QUICK}).model.predict, frame)
        return partial(whyfit.train, read_table(frame.to_arrow()), {"target": "y", **QUICK, **METHODS[name][0]})

    readied(200)()
    work = readied(rows)
    gc.collect()
    ctypes.CDLL(None).malloc_trim(0)
    rise, start = watch_rise([psutil.Process()]), time.perf_counter()
    work()
    return time.perf_counter() - start, max(rise(), LEAST_BYTES)


def growth():
    titles = [f"{what}, 10× {axis}" for axis in ("rows", "columns") for what in ("Time", "Memory")]
    print_head("Method", "From rows", "Seconds", "MB", *titles)
    context, met = multiprocessing.get_context("forkserver"), True
    context.set_forkserver_preload(["benchmarks.measure", "whyfit.training", "lightgbm", "sklearn.svm", "sklearn.tree"])
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        for name, (_, rows, *powers) in METHODS.items():
            sizes = (rows, COLUMNS), (10 * rows, COLUMNS), (rows, 10 * COLUMNS)
            base, *grown = (pool.submit(cost, name, *size).result() for size in sizes)
            factors = [
                (now / then, 10**power)
                for each, power in zip(grown, powers, strict=True)
                for now, then in zip(each, base, strict=True)
            ]
            cells = [f"{factor:.1f}×{' **missed**' * (factor > SLACK * most)}" for factor, most in factors]
            print_row(name, f"{rows:,}", f"{base[0]:.2f}", f"{base[1] / 1e6:.0f}", *cells)
            met &= all(factor <= SLACK * most for factor, most in factors)
    return met


def long_table():
    print()
    peaks, sizes = [], ("The training process with the table, GB", "All processes without it, GB")
    print_head("Depth", "Upload, s", "Training, s", "Diagnosis, s", "Verdict", *sizes)
    with tempfile.TemporaryDirectory() as folder, Service(folder) as service:
        with (path := Path(folder) / "table.csv").open("wb") as file:
            for seed in range(25):
                part = orders.__wrapped__(200_000, "numbers", False, seed, numeric=50)
                part.with_columns(pl.all().round(1)).write_csv(file, include_header=not seed)
        service.wait_until_warm()
        start = time.perf_counter()
        with path.open("rb") as file:
            dataset = service.upload(iter(partial(file.read, 2**20), b""))
        uploading = time.perf_counter() - start
        for depth in ("quick", "standard"):
            service.replace_trainer()
            spec = {"dataset": dataset, "target": "y", "model": {"family": "ridge"}, "diagnosis": {"depth": depth}}
            run, own = finished_with_peak(service, spec, "RssAnon")
            peaks.append(memory_of(service.child("trainer"), "VmHWM"))
            diagnosing = run["timings"].pop("diagnosing", 0)
            seconds = (f"{each:.1f}" for each in (uploading, sum(run["timings"].values()), diagnosing))
            print_row(
                depth,
                *seconds,
                service.get(f"/diagnose/{run['id']}")["verdict"],
                f"{peaks[-1] / 1e9:.2f}",
                f"{own / 1e9:.2f}",
            )
    return max(peaks) < MOST_BYTES


def main():
    parts = {"growth": growth, "long": long_table}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    met = [parts[name]() for name in parser.parse_args().parts]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
