"""`auto` against FLAML given twice the time, on the public tables with a quarter of their rows held back."""

import argparse
import json
import sys
import tempfile
import time

import numpy as np
import polars as pl
from sklearn.metrics import log_loss, root_mean_squared_error

from benchmarks.measure import as_peer, print_head, print_row
from tests.support.service import SHARED, Service
from tests.support.tables import csv

LEAST_WINS, MOST_WORSE, MOST_OVERRUN, COVERAGE, MOST_MISS = 0.8, 1.03, 1.1, 0.9, 0.02


def split(entry, seed):
    frame = pl.read_csv(SHARED / "tables" / entry["file"], infer_schema_length=None).sample(
        fraction=1, shuffle=True, seed=seed
    )
    return frame[len(frame) // 4 :], frame[: len(frame) // 4]


def flaml_loss(entry, training, test, seconds):
    with tempfile.TemporaryDirectory() as folder:
        training.write_parquet(f"{folder}/training.parquet")
        test.write_parquet(f"{folder}/test.parquet")
        return float(as_peer("benchmarks.flaml_peer", folder, entry["target"], entry["task"], seconds).split()[-1])


def own_figures(service, entry, training, test, seconds):
    """The test loss, the seconds taken, and for regression the share of test rows within their intervals."""
    spec = {"dataset": service.upload(csv(training)), "target": entry["target"], "time_limit": seconds}
    start = time.perf_counter()
    run = service.train(spec)
    taken, truth = time.perf_counter() - start, test[entry["target"]].to_numpy()
    query = {"interval": COVERAGE} if entry["task"] == "regression" else {}
    reply = service.http.post(f"/runs/{run['id']}/predict", params=query, content=csv(test)).raise_for_status().json()
    if not query:
        return log_loss(truth, reply["probabilities"], labels=reply["classes"]), taken, None
    low, high = np.transpose(reply["intervals"])
    return root_mean_squared_error(truth, reply["predictions"]), taken, ((low <= truth) & (truth <= high)).mean()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--seed", type=int, default=0, help="of the split")
    arguments, ratios, held = parser.parse_args(), [], True
    print_head("Table", "whyfit's loss", "FLAML's", "Ratio", "whyfit, s", f"In the {COVERAGE:.0%} interval")
    with tempfile.TemporaryDirectory() as folder, Service(folder) as service:
        for entry in json.loads((SHARED / "tables" / "index.json").read_text()):
            rows = split(entry, arguments.seed)
            theirs = flaml_loss(entry, *rows, 2 * arguments.seconds)
            ours, taken, covered = own_figures(service, entry, *rows, arguments.seconds)
            ratios.append(ours / theirs)
            held &= taken <= MOST_OVERRUN * arguments.seconds and abs((covered or COVERAGE) - COVERAGE) <= MOST_MISS
            figures = f"{ours:.4g}", f"{theirs:.4g}", f"{ours / theirs:.3f}", f"{taken:.1f}"
            print_row(entry["file"].partition(".")[0], *figures, f"{covered:.1%}" if covered else "")
    sys.exit(not (held and np.mean(np.array(ratios) <= 1) >= LEAST_WINS and max(ratios) <= MOST_WORSE))


if __name__ == "__main__":
    main()
