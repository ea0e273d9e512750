"""`{"family": "mlp"}` on public tables, beside scikit-learn's default MLP on the same folds."""

import argparse
import json
import math
import statistics
import sys
import tempfile
import time

import polars as pl

from benchmarks import neural_peers as peers
from benchmarks.measure import folds_of, print_head, print_row
from tests.support.service import SHARED, Service
from tests.support.tables import QUICK

MOST_LOSSES = 1
MOST_TIME = 0.5
"""Of the peer's, to reach its loss."""


def follow(service, spec):
    """The run, its seconds, and the folds' mean held-out loss at each moment that `/events` told of it."""
    start, latest, curve = time.perf_counter(), {}, []
    run = service.submit(spec)
    for _, kind, data in service.events(run):
        if kind == "epoch" and data["fold"] is not None:
            latest[data["fold"]] = data["validation"]
            if len(latest) == run["resolved"]["validation"]["folds"]:
                curve.append((time.perf_counter() - start, statistics.mean(latest.values())))
    return service.finish(run), time.perf_counter() - start, curve


def compare(service, table, seed):
    path, target = SHARED / "tables" / table["file"], table["target"]
    spec = {"dataset": service.upload(path.read_bytes()), "target": target, "task": table["task"], "seed": seed}
    run, seconds, curve = follow(service, spec | {"model": {"family": "mlp"}, **QUICK})
    rows = peers.Rows.of(pl.read_csv(path, infer_schema_length=None), target, table["task"] == "classification")
    peers.warm_up([peers.scikit_learn], rows)
    peer_seconds, peer_loss = peers.cross_validate(peers.scikit_learn, None, rows, folds_of(service, run))
    loss, reached = run["scores"]["validation"], next((at for at, each in curve if each <= peer_loss), math.inf)
    times = f"{reached:.2f} ({reached / peer_seconds:.0%})", f"{seconds:.1f}", f"{peer_seconds:.1f}"
    print_row(path.name.partition(".")[0], f"{loss:.4g}", f"{peer_loss:.4g}", *times)
    return loss < peer_loss and reached <= MOST_TIME * peer_seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    seed, index = parser.parse_args().seed, SHARED / "tables/index.json"
    if not index.exists():
        print("The public tables in ../shared are absent, so the defaults were not measured.")
        return
    print_head("Table", "whyfit's loss", "Peer's loss", "To reach it, s", "Whole run, s", "Peer, s")
    with tempfile.TemporaryDirectory() as folder, Service(folder) as service:
        service.wait_until_warm()
        met = [compare(service, table, seed) for table in json.loads(index.read_text())]
    sys.exit(met.count(False) > MOST_LOSSES)


if __name__ == "__main__":
    main()
