"""The seconds that a dry run foretells, against those that the run takes, on the public tables."""

import argparse
import json
import sys
import tempfile
import time

from benchmarks.measure import print_head, print_row
from tests.support.service import SHARED, Service

MOST_RATIO = 3


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--families", nargs="+", default=["linear", "tree", "boosting", "mlp", "forest", "svm", "auto"])
    parser.add_argument("--depth", default="standard")
    parser.add_argument(
        "--most-seconds", type=float, default=60, help="runs that are foretold to take longer are skipped"
    )
    arguments, ratios = parser.parse_args(), []
    print_head("Foretold / taken, s", *arguments.families)
    with tempfile.TemporaryDirectory() as folder, Service(folder) as service:
        service.wait_until_warm()
        for entry in json.loads((SHARED / "tables" / "index.json").read_text()):
            dataset, cells = service.upload((SHARED / "tables" / entry["file"]).read_bytes()), []
            for family in arguments.families:
                line = "ridge" if entry["task"] == "regression" else "logistic"
                spec = {"dataset": dataset, "target": entry["target"], "diagnosis": {"depth": arguments.depth}}
                spec["model"] = {"family": line if family == "linear" else family}
                foretold = service.json("POST", "/runs?dry_run=true", json=spec)["estimate"]["seconds"]
                if foretold > arguments.most_seconds:
                    cells.append(f"{foretold:g} / not run")
                    continue
                start = time.perf_counter()
                service.finish(service.submit(spec))
                ratios.append(foretold / (taken := time.perf_counter() - start))
                cells.append(f"{foretold:g} / {taken:.2g}")
            print_row(entry["file"].partition(".")[0], *cells)
    within = sum(1 / MOST_RATIO <= ratio <= MOST_RATIO for ratio in ratios)
    print(
        f"\n{within} of {len(ratios)} are within {MOST_RATIO}×. Ratios run from {min(ratios):.2f} to {max(ratios):.2f}."
    )
    sys.exit(within < len(ratios))


if __name__ == "__main__":
    main()
