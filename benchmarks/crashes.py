"""200 runs on Redis and PostgreSQL while processes die, freeze and restart; then a restart of `whyfit serve`."""

import sys
import tempfile
import time
from pathlib import Path

from tests.support.crashes import EXTERNAL_FAULTS, FURTHER_FAULTS, Stack, disturb
from tests.support.service import Service
from tests.support.tables import QUICK, csv, mixed

RUNS, ROUNDS = 200, 3
TARGET_SECONDS = 30


def resumed_after(folder):
    """Seconds from `kill -9` of every process in mid-run until that run is being trained again, on default settings."""
    with Service(folder) as service:
        spec = {"dataset": service.upload(csv(mixed(2000))), "target": "y", "model": {"family": "forest"}, **QUICK}
        run = service.start(spec)
        service.kill()
    killed = time.monotonic()
    with Service(folder) as service:
        stages = (data.get("stage") or data.get("status") for _, _, data in service.events(run))
        assert all(wanted in stages for wanted in ("running", "running", "validating"))
        seconds = time.monotonic() - killed
        assert service.finish(run)["status"] == "succeeded"
    return seconds


def main():
    seed, faults = int(sys.argv[1]) if sys.argv[1:] else 0, ROUNDS * [*EXTERNAL_FAULTS, *FURTHER_FAULTS]
    with tempfile.TemporaryDirectory() as folder:
        with Stack(Path(folder), external=True) as stack:
            tries = disturb(stack, RUNS, faults, seed)
        print(f"Seed {seed}: through {len(faults)} faults, {RUNS} runs each succeeded once, as if undisturbed.")
        print("Runs by their number of tries:", dict(sorted(tries.items())))
        print(f"After kill -9 of whyfit serve, training resumed in {(seconds := resumed_after(folder)):.1f} s.")
    sys.exit(seconds > TARGET_SECONDS)


if __name__ == "__main__":
    main()
