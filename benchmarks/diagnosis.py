"""The diagnosis on faults planted in other ways than the public cases', on lucky searches, and on a large table."""

import argparse
import json
import sys
import tempfile
from functools import partial

import numpy as np

from benchmarks.measure import print_head, print_row
from benchmarks.tables import Shape, curved, generate
from tests.support.planted import noise_search, planted
from tests.support.service import Service
from tests.support.tables import csv

LEAST_RIGHT, LEAST_NO_SIGNAL, MOST_SECONDS_ADDED = 0.98, 18, 30


def planted_faults(seeds):
    cases = [(name, seed, case) for seed in seeds for name, case in planted(seed).items()]
    wrong = [(name, seed, found) for name, seed, case in cases if (found := case.diagnose().verdict) != case.verdict]
    print(f"Planted faults: {len(cases) - len(wrong)} of {len(cases)} right.", *wrong, sep="\n  ", flush=True)
    return 1 - len(wrong) / len(cases) >= LEAST_RIGHT


def lucky_searches(first_seed):
    found, raw, corrected = np.array([noise_search(seed) for seed in range(first_seed, first_seed + 20)]).T
    error = corrected.std(ddof=1) / len(corrected) ** 0.5
    print(f"Searches on noise: no_signal in {found.sum():.0f} of 20. The winner's mean skill is {raw.mean():.4f},")
    print(f"and corrected it is {corrected.mean():.4f} with a standard error of {error:.4f}.", flush=True)
    return found.sum() >= LEAST_NO_SIGNAL and corrected.mean() <= 2 * error


def large_table(seed):
    line = generate(Shape(1_000_000, 50), seed)[0]
    bent = {classifies: partial(curved, 1_000_000, 50, classifies, seed) for classifies in (False, True)}
    runs = [
        ("linear", {"family": "ridge"}, lambda: line.csv("value")),
        ("linear", {"family": "logistic"}, lambda: line.csv("label")),
        ("curved", {"family": "ridge"}, lambda: csv(bent[False]())),
        ("curved", {"family": "mlp", "hidden": [64]}, lambda: csv(bent[False]())),
        ("curved", {"family": "boosting", "n_estimators": 30}, lambda: csv(bent[True]())),
    ]
    print_head("Target", "Model", "Training, s", "Diagnosis, s", "Verdict", "Not tested")
    met = True
    with tempfile.TemporaryDirectory() as folder, Service(folder) as service:
        for shape, model, file in runs:
            run = service.submit({"dataset": service.upload(file()), "target": "y", "model": model})
            while run["status"] in ("queued", "running"):
                run = service.finish(run)
            added, diagnosis = run["timings"].pop("diagnosing"), service.get(f"/diagnose/{run['id']}")
            untested = sum(each["code"] == "not_tested" for each in diagnosis["findings"])
            own = sum(run["timings"].values())
            print_row(
                shape, f"`{json.dumps(model)}`", f"{own:.1f}", f"{added:.1f}", diagnosis["verdict"], str(untested)
            )
            met &= added <= max(MOST_SECONDS_ADDED, own)
    return met


def main():
    parts = {
        "planted": lambda seed: planted_faults(range(seed, seed + 3)),
        "luck": lucky_searches,
        "large": large_table,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--seed", type=int, default=100)
    arguments = parser.parse_args()
    met = [parts[name](arguments.seed) for name in arguments.parts]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
