"""The same networks, five folds and the refit, on one GPU: `whyfit.train` beside a plain PyTorch loop."""

import argparse
import statistics
import sys
import time
from functools import partial

import whyfit
from benchmarks import neural_peers as peers
from benchmarks.measure import print_head, print_row
from benchmarks.tables import curved
from tests.support.tables import QUICK, csv
from whyfit.data.read import read_table
from whyfit.host import hardware

TARGET = 5
MOST_EXTRA_LOSS = 0.005


def compare(table, rows, work, device):
    peer, times = partial(peers.pytorch, device="cuda" if device == "gpu" else device), []
    for _ in range(3):
        start = time.perf_counter()
        result = whyfit.train(table, {"target": "y", "model": work.spec, "device": device, **QUICK})
        times.append(time.perf_counter() - start)
    peers.warm_up([peer], rows, side_by_side=False)
    peer_seconds, peer_loss = peers.cross_validate(peer, work, rows, result.held_out.frame()["fold"].to_numpy(), False)
    seconds, loss = statistics.median(times), result.report.diagnosis.scores.validation
    figures = f"{seconds:.2f}", f"{peer_seconds:.2f}", f"{peer_seconds / seconds:.1f}×", f"{loss:.4f} / {peer_loss:.4f}"
    print_row(f"{list(work.hidden)} at {work.batch}", *figures)
    return peer_seconds / seconds, loss <= peer_loss * (1 + MOST_EXTRA_LOSS)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=50_000)
    parser.add_argument("--epochs", type=int, default=10)
    parser.add_argument("--device", choices=["gpu", "cpu"], default="gpu", help="cpu only tries the benchmark out")
    arguments = parser.parse_args()
    if arguments.device == "gpu" and not hardware().gpu:
        sys.exit("PyTorch sees no GPU here, so nothing was measured.")
    print(f"On {hardware().gpu if arguments.device == 'gpu' else 'the CPU'}\n")
    frame = curved(arguments.rows, 20, False, seed=1)
    table, rows = read_table(csv(frame)), peers.Rows.of(frame, "y", False)
    print_head("Layers and batch", "whyfit, s", "PyTorch, s", "Ratio", "Held-out loss")
    found = [compare(table, rows, work, arguments.device) for work in peers.shapes(arguments.epochs)]
    mean = statistics.geometric_mean(ratio for ratio, _ in found)
    print(f"\nThe geometric mean is {mean:.1f}×; the target is {TARGET}×.")
    sys.exit(mean < TARGET or not all(good for _, good in found))


if __name__ == "__main__":
    main()
