"""Times one side of one case in a fresh process: `python -m benchmarks.features.side SIDE CASE FOLDER`.

It prints a line when the first call has ended, which is the time of a script; then the best warm call's, and more.
With a function's name after FOLDER, it runs that alone, to ready the case."""

import importlib
import json
import sys
import time
import warnings
from pathlib import Path

from benchmarks.features.cases import CASES

MOST_CALLS, ENOUGH_SECONDS = 6, (1.6, 0.5)
"""After the first or second call, and after a later one."""


def least_seconds(work, first):
    """Of a few calls, fewer the longer they take. Noise only ever adds."""
    times = [first]
    while len(times) < MOST_CALLS and sum(times) < ENOUGH_SECONDS[len(times) > 2]:
        start = time.perf_counter()
        work(len(times))
        times.append(time.perf_counter() - start)
    return min(times)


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
    getattr(work, "then", lambda: None)()
    print("done", flush=True)
    loss = float(loss) if isinstance(loss, float) else None
    print(json.dumps({"seconds": least_seconds(work, first), "peak": 1024 * int(peak.split()[1]), "loss": loss}))


if __name__ == "__main__":
    main()
