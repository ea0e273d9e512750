"""One attempt at a run: hand it to the child, keep the lease, and store how it ended."""

import logging
import math
import threading
import time
from typing import Any

from db import blobs, datasets, leases
from db.leases import Lease
from db.store import Store
from workers.trainer import Trainer

HEARTBEAT_SECONDS = 0.4
GRACE_SECONDS = 1.0
"""Past the time limit, for solvers that watch the clock to finish by themselves."""

log = logging.getLogger(__name__)


class Attempt:
    def __init__(self, store: Store, trainer: Trainer, lease: Lease, time_limit: float) -> None:
        self.store, self.trainer, self.lease, self.time_limit = store, trainer, lease, time_limit
        self.folder = store.blobs.attempt(lease.run_id, lease.attempt)
        self.usable: dict[str, Any] | None = None

    @classmethod
    def begin(cls, store: Store, trainer: Trainer, run_id: str) -> "Attempt | None":
        with store.database.write() as session:
            if not (claimed := leases.claim(session, run_id, store.settings.lease_seconds)):
                return None
            lease, run = claimed
            attempt = cls(store, trainer, lease, run.resolved["time_limit"])
            test = datasets.hold(session, run.test_dataset_id) if run.test_dataset_id else None
            job = {
                "spec": run.spec,
                "table": store.blobs.dataset(run.dataset_id),
                "test": test and {"path": store.blobs.dataset(test.id) / blobs.ORIGINAL, "options": test.options},
                "folder": attempt.folder,
            }
        trainer.begin(job)
        return attempt

    def see_through(self, stopping: threading.Event) -> bool:
        """True if the run was handed back, and needs another message."""
        stage, fraction, deadline = "starting", 0.0, math.inf
        beat = time.monotonic() + HEARTBEAT_SECONDS
        while not stopping.is_set():
            match self.trainer.next_event(min(beat, deadline) - time.monotonic()):
                case {"event": "progress", "stage": stage, "fraction": fraction}:
                    deadline = min(deadline, time.monotonic() + self.time_limit + GRACE_SECONDS)
                case {"event": "usable", "report": report}:
                    self.usable = report
                case {"event": "done", "report": report}:
                    self._succeed(report)
                    return False
                case {"event": "failed", "code": code, "message": message}:
                    self._cut_short(code, message)
                    return False
            if time.monotonic() >= deadline:
                self.trainer.restart()
                advice = "Raise time_limit, or choose a cheaper model."
                self._cut_short("time_limit", f"The time limit of {self.time_limit:g} s passed while {stage}. {advice}")
                return False
            if time.monotonic() >= beat:
                beat = time.monotonic() + HEARTBEAT_SECONDS
                with self.store.database.write() as session:
                    held = leases.renew(session, self.lease, stage, fraction)
                if not held:
                    self.trainer.restart()
                    self._discard()
                    return False
        self.trainer.stop()
        self._discard()
        with self.store.database.write() as session:
            return leases.hand_back(session, self.lease)

    def _succeed(self, report: dict[str, Any]) -> None:
        try:
            self.store.blobs.flush(self.folder)
        except OSError as error:  # also when the run has just been deleted, in which case failing it does nothing
            self._fail("storage_failed", f"The model could not be stored ({error.strerror}). Check the data folder.")
            return
        with self.store.database.write() as session:
            stored = leases.succeed(session, self.lease, report)
        if not stored:
            self._discard()

    def _cut_short(self, code: str, message: str) -> None:
        """Only the experiments are lost if there is a model already."""
        if self.usable is None:
            self._fail(code, message)
        else:
            self._succeed(self.usable | {"warnings": [*self.usable["warnings"], message]})

    def _fail(self, code: str, message: str) -> None:
        log.warning("Run %s failed: %s", self.lease.run_id, message)
        self._discard()
        with self.store.database.write() as session:
            leases.fail(session, self.lease, code, message)

    def _discard(self) -> None:
        self.store.blobs.remove(self.folder)
