"""The same networks, five folds and the refit: whyfit from submit to result, beside two peers in memory."""

import argparse
import statistics
import sys
import tempfile

from benchmarks import neural_peers as peers
from benchmarks.measure import folds_of, print_head, print_row, timed, watch_memory
from benchmarks.tables import curved
from tests.support.service import Service
from tests.support.tables import QUICK, csv

PEERS = (peers.scikit_learn, peers.pytorch)
ROWS, COLUMNS = 20_000, 20
MEAN_TARGET, LEAST_TARGET = 2, 1.2
MOST_EXTRA_LOSS = 0.005
MOST_MEMORY_GROWTH = 10e6


def time_peer(peer, work, rows, folds, repeats):
    """At its faster way of using the cores."""
    raced = {way: peers.cross_validate(peer, work, rows, folds, way) for way in (True, False)}
    way = min(raced, key=raced.get)
    again = [peers.cross_validate(peer, work, rows, folds, way)[0] for _ in range(repeats - 1)]
    return statistics.median([raced[way][0], *again]), raced[way][1]


def compare(service, task, arguments):
    frame = curved(ROWS, COLUMNS, task == "classification", arguments.seed)
    dataset, rows = service.upload(csv(frame)), peers.Rows.of(frame, "y", task == "classification")
    for way in (False, True):
        peers.warm_up(PEERS, rows, way)
    ratios, good = [], True
    for work in peers.shapes(arguments.epochs):
        model = work.spec | {"precision": arguments.precision}
        seconds, run = timed(service, {"dataset": dataset, "target": "y", "model": model, **QUICK}, 5)
        times, losses = zip(*(time_peer(each, work, rows, folds_of(service, run), 3) for each in PEERS), strict=True)
        ratios.append(min(times) / seconds)
        good &= (loss := run["scores"]["validation"]) <= min(losses) * (1 + MOST_EXTRA_LOSS)
        figures = [f"{each:.2f}" for each in (seconds, *times)]
        all_losses = " / ".join(f"{each:.4f}" for each in (loss, *losses))
        print_row(task, f"{list(work.hidden)} at {work.batch}", *figures, f"{ratios[-1]:.1f}×", all_losses)
    mean = statistics.geometric_mean(ratios)
    good &= mean >= MEAN_TARGET and min(ratios) >= LEAST_TARGET
    print_row(task, "geometric mean", "", "", "", f"{mean:.1f}×", "met" if good else "MISSED")
    return good


def memory_holds(service, seed):
    dataset, peaks = service.upload(csv(curved(2000, COLUMNS, False, seed))), {}
    for epochs in (10, 100, 1000, 10_000):
        peak = watch_memory(service)
        service.train({"dataset": dataset, "target": "y", "model": peers.Work((32,), 256, epochs).spec, **QUICK})
        peaks[epochs] = peak()
    print("\nPeak memory:", ", ".join(f"{size / 1e6:.0f} MB at {epochs:,} epochs" for epochs, size in peaks.items()))
    return peaks[10_000] - peaks[1000] < MOST_MEMORY_GROWTH and peaks[100] - peaks[10] < MOST_MEMORY_GROWTH


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--epochs", type=int, default=20)
    parser.add_argument("--precision", choices=["auto", "float32"], default="auto")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    print_head("Task", "Layers and batch", "whyfit, s", "scikit-learn, s", "PyTorch, s", "Ratio", "Held-out loss")
    with tempfile.TemporaryDirectory() as folder, Service(folder) as service:
        service.wait_until_warm()
        met = [compare(service, task, arguments) for task in ("regression", "classification")]
        sys.exit(not all([*met, memory_holds(service, arguments.seed)]))


if __name__ == "__main__":
    main()
