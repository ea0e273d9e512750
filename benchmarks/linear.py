"""Whole penalty paths, five folds and the refit: whyfit from submit to result, beside scikit-learn in memory."""

import argparse
import statistics
import sys
import tempfile

import numpy as np
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import PredefinedSplit

from benchmarks import peers
from benchmarks.measure import folds_of, print_head, print_row, timed, watch_memory
from benchmarks.tables import SHAPES, generate
from tests.support.service import Service
from tests.support.tables import QUICK

FAMILIES = ("ridge", "lasso", "elastic_net", "logistic")
MAIN_TARGETS = {"ridge": 10, "lasso": 4, "elastic_net": 4, "logistic": 3}
OTHER_TARGET = 2
MOST_MEMORY = 4
"""Times the main table's size, above the idle worker's."""
MOST_EXTRA_LOSS = 0.005


def time_whyfit(service, dataset, family, repeats):
    """Nothing is cached between runs. The memory is the peak over all of them, from a fresh training process."""
    spec = {"dataset": dataset, "target": "y", "model": {"family": family}, **QUICK}
    peak = watch_memory(service)
    return *timed(service, spec, repeats), peak()


def time_peer(family, shape, penalties, folds, data, fresh, repeats):
    """Some settings take minutes, so all race on a part of the problem, and those near the best run on all of it."""
    part, some = data.head(min(max(shape.rows // 10, 2000), shape.rows // 2)), penalties[::3]
    heats = {
        each: min(peers.fit(family, some, each, part, fresh)[0] for _ in range(2))
        for each in peers.settings(family, shape)
    }
    near = [setting for setting, seconds in heats.items() if seconds < 3 * min(heats.values())]
    raced = {setting: peers.fit(family, penalties, setting, data, fresh, folds) for setting in near}
    fastest = min(raced, key=lambda setting: raced[setting][0])
    seconds, predictions = raced[fastest]
    again = [
        peers.fit(family, penalties, fastest, data, fresh, folds)[0] for _ in range(repeats - 1 if seconds < 5 else 0)
    ]
    return statistics.median([seconds, *again]), fastest, predictions


def compare(service, name, family, dataset, data, fresh, repeats):
    classifies = family == "logistic"
    seconds, run, peak = time_whyfit(service, dataset, family, repeats)
    candidates = service.get(f"/runs/{run['id']}/metrics")["candidates"]
    penalties = [value for candidate in candidates for value in candidate["params"].values()]
    folds = PredefinedSplit(folds_of(service, run))
    reply = service.json("POST", f"/runs/{run['id']}/predict", content=fresh.csv(None))
    ours = np.array(reply["probabilities"])[:, 1] if classifies else reply["predictions"]
    peer_seconds, setting, theirs = time_peer(family, SHAPES[name], penalties, folds, data, fresh, repeats)

    score, truth = (log_loss, fresh.label) if classifies else (root_mean_squared_error, fresh.value)
    loss, peer_loss = score(truth, ours), score(truth, theirs)
    target, tables = (
        MAIN_TARGETS[family] if name == "main" else OTHER_TARGET,
        peak / (data.numbers.nbytes + data.codes.nbytes),
    )
    met = (
        peer_seconds / seconds >= target
        and loss <= peer_loss * (1 + MOST_EXTRA_LOSS)
        and (name != "main" or tables < MOST_MEMORY)
    )
    cells = [
        name,
        f"{family} ({len(penalties)})",
        f"{seconds:.3f}",
        f"{peer_seconds:.2f}",
        f"{peer_seconds / seconds:.1f}×",
    ]
    cells += [
        f"{target}× {'met' if met else 'MISSED'}",
        f"{loss:.4f} / {peer_loss:.4f}",
        f"{peak / 1e6:.0f} MB, {tables:.1f}×",
        str(setting),
    ]
    print_row(*cells)
    return met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--families", nargs="+", choices=FAMILIES, default=FAMILIES)
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()

    print_head(
        "Table", "Family", "whyfit, s", "Peer, s", "Ratio", "Target", "Fresh loss", "Peak memory", "Peer setting"
    )
    met = []
    with tempfile.TemporaryDirectory() as folder, Service(folder) as service:
        for name in arguments.shapes:
            data, fresh = generate(SHAPES[name], arguments.seed)
            datasets = {target: service.upload(data.csv(target)) for target in ("value", "label")}
            for family in arguments.families:
                dataset = datasets["label" if family == "logistic" else "value"]
                met.append(compare(service, name, family, dataset, data, fresh, arguments.repeats))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
