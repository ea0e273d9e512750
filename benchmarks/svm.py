"""An SVM on 50,000 rows against its time limit, and one that crawls on raw columns."""

import json
import sys
import tempfile
import time

from benchmarks.features.inputs import orders
from benchmarks.measure import print_head, print_row
from tests.support.service import Service
from tests.support.tables import QUICK

SCALING = {"preprocess": {"scale": "standard"}}
RUNS = [
    (50_000, True, {"time_limit": 20}),
    (50_000, False, {"time_limit": 60}),
    (50_000, True, {"time_limit": 300, **QUICK}),
    (50_000, True, {"model": {"components": 500}, **QUICK}),
    (3_000, True, {"model": {"kernel": "linear", "C": 100}, "preprocess": {"scale": "none"}}),
]


def main():
    print_head(
        "Rows", "Spec", "Warned at submit", "Seconds", "Kernel", "Held-out loss", "Verdict", "Scaling is a remedy"
    )
    met = True
    with tempfile.TemporaryDirectory() as folder, Service(folder) as service:
        service.wait_until_warm()
        for rows, classes, stated in RUNS:
            spec = {"dataset": service.upload(orders(rows, "numbers", classes, seed=4).write_csv()), "target": "y"}
            start = time.perf_counter()
            run = accepted = service.submit(spec | stated | {"model": {"family": "svm", **stated.get("model", {})}})
            while run["status"] in ("queued", "running"):
                run = service.finish(run)
            seconds, remedies = time.perf_counter() - start, service.get(f"/diagnose/{run['id']}")["remedies"]
            print_row(
                f"{rows:,}, {'classes' if classes else 'numbers'}",
                f"`{json.dumps({name: each for name, each in stated.items() if name != 'diagnosis'})}`",
                "yes" if accepted["warnings"] else "no",
                f"{seconds:.1f}",
                "approximate" if run["resolved"]["model"].get("components") else "exact",
                f"{run['scores']['validation']:.3g}",
                "quick depth" if "diagnosis" in stated else run["verdict"],
                "yes" if (is_scaled := any(each["patch"] == SCALING for each in remedies)) else "",
            )
            met &= seconds <= run["resolved"]["time_limit"]
    sys.exit(not (met and run["verdict"] == "optimization" and is_scaled))


if __name__ == "__main__":
    main()
