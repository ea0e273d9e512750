"""A table of 100,000 × 100,000 at 0.05% density, from upload to diagnosis, with each process's peak memory."""

import argparse
import json
import sys
import tempfile
import time

import numpy as np
from scipy import sparse

from benchmarks.measure import finished_with_peak, memory_of, print_head, print_row
from tests.support.service import Service
from tests.support.tables import libsvm

MOST_BYTES = 2 * 10**9


def table(size, density, skewed):
    """Its columns are equally common or, as words are, the first few far commoner than the rest."""
    random, count = np.random.default_rng(0), round(size * size * density)
    shares = 1 / (np.arange(size) + 10) if skewed else np.ones(size)
    places = np.repeat(np.arange(size), count // size), random.choice(size, count, p=shares / shares.sum())
    matrix = sparse.csr_matrix((random.uniform(0.1, 1, count).round(3), places), shape=(size, size))
    signal = matrix @ (random.normal(size=size) * (random.random(size) < 0.05))
    return libsvm(matrix, signal + random.normal(0, signal.std() / 4, size) > np.median(signal))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--model", type=json.loads, default={"family": "logistic"})
    arguments, peaks = parser.parse_args(), []
    print_head(
        "Columns",
        "Upload, s",
        "Training, s",
        "Diagnosis, s",
        "Verdict",
        "Not tested",
        "Largest peak, GB",
        "All at once, GB",
        "Sum of peaks, GB",
    )
    for skewed in (False, True):
        data = table(arguments.size, 0.0005, skewed)
        with tempfile.TemporaryDirectory() as folder, Service(folder) as service:
            service.wait_until_warm()
            start = time.perf_counter()
            dataset = service.upload(data)
            uploading = time.perf_counter() - start
            run, together = finished_with_peak(
                service, {"dataset": dataset, "target": "label", "model": arguments.model}
            )
            findings = service.get(f"/diagnose/{run['id']}")["findings"]
            peaks.append(together)
            each = [memory_of(process, "VmHWM") for process in service.processes()]
        diagnosing, untested = run["timings"].pop("diagnosing"), sum(f["code"] == "not_tested" for f in findings)
        seconds = (f"{s:.1f}" for s in (uploading, sum(run["timings"].values()), diagnosing))
        sizes = (f"{size / 1e9:.2f}" for size in (max(each), together, sum(each)))
        print_row("skewed" if skewed else "even", *seconds, run["verdict"], str(untested), *sizes)
    sys.exit(max(peaks) > MOST_BYTES)


if __name__ == "__main__":
    main()
