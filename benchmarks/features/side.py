"""Times one side of one case in a fresh process: `python -m benchmarks.features.side SIDE CASE FOLDER`.

It prints a line when the first call has ended, which is the time of a script; then the best warm call's, and more."""

import importlib
import json
import sys
import time
import warnings
from pathlib import Path

from benchmarks.features.cases import CASES

REPEATED_UNDER_SECONDS, MOST_REPEATS = 1.2, 5


def least_seconds(work, first=None):
    """Of a few calls, fewer the longer they take. Noise only ever adds."""
    times = []
    while not times or (len(times) < MOST_REPEATS and sum(times) < REPEATED_UNDER_SECONDS / 2):
        if first is not None and first > 2 * REPEATED_UNDER_SECONDS:
            return first
        start = time.perf_counter()
        work(len(times) + 1)
        times.append(time.perf_counter() - start)
    return min(times if first is None else [first, *times])


def main():
    side, case, folder = sys.argv[1], CASES[int(sys.argv[2])], Path(sys.argv[3])
    warnings.simplefilter("ignore")
    module = importlib.import_module(f"benchmarks.features.{side}")
    if sys.argv[4:]:
        getattr(module, sys.argv[4])(case, folder)
        return
    work = getattr(module, case.kind)(case, folder)
    start = time.perf_counter()
    loss = work(0)
    first = time.perf_counter() - start
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    print("done", flush=True)
    loss = float(loss) if isinstance(loss, float) else None
    print(json.dumps({"seconds": least_seconds(work, first), "peak": 1024 * int(peak.split()[1]), "loss": loss}))


if __name__ == "__main__":
    main()
