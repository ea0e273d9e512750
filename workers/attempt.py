"""One attempt at a run: hand it to the child, keep the lease, and store how it ended."""

import logging
import math
import threading
import time
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy.exc import OperationalError

from db import blobs, datasets, events, leases, runs
from db.leases import Lease
from db.store import Store
from db.tables import GPU, Run
from workers.trainer import Trainer

HEARTBEAT_SECONDS = 0.4
NEWS_SECONDS = 0.1
"""An epoch waits this long for others to be stored with."""
GRACE_SECONDS = 1.0
"""Past the time limit, for solvers that watch the clock to finish by themselves."""

log = logging.getLogger(__name__)


class Attempt:
    def __init__(self, store: Store, trainer: Trainer, lease: Lease, run: Run) -> None:
        self.store, self.trainer, self.lease = store, trainer, lease
        self.time_limit: float = run.resolved["time_limit"]
        self.enqueued_at: datetime = run.enqueued_at
        self.folder = store.blobs.attempt(lease.run_id, lease.attempt)
        self.drafts = self.folder.with_suffix(".drafts")
        self.queue = run.queue
        self.stage, self.fraction = "starting", 0.0
        self.news: list[events.News] = []
        self.usable: tuple[dict[str, Any], str] | None = None

    @classmethod
    def begin(cls, store: Store, trainer: Trainer, run_id: str, queues: Sequence[str]) -> "Attempt | None":
        with store.database.write() as session:
            if not (claimed := leases.claim(session, run_id, store.settings.lease_seconds, queues)):
                return None
            lease, run = claimed
            attempt = cls(store, trainer, lease, run)
            test = datasets.hold(session, run.test_dataset_id) if run.test_dataset_id else None
            job = {
                "spec": run.spec,
                "tables": [store.blobs.dataset(each) for each in runs.dataset_ids(run.resolved)],
                "test": test and {"path": store.blobs.dataset(test.id) / blobs.ORIGINAL, "options": test.options},
                "folder": attempt.drafts,
                "checkpoints": store.blobs.checkpoints(run_id),
                "gpu": run.queue == GPU,
            }
        trainer.begin(job)
        return attempt

    def see_through(self, stopping: threading.Event) -> bool:
        """True if the run was handed back, and needs another message."""
        deadline, beat = math.inf, time.monotonic() + HEARTBEAT_SECONDS
        while not stopping.is_set():
            match self.trainer.next_event(min(beat, deadline) - time.monotonic()):
                case {"event": "progress", "stage": stage, "fraction": fraction}:
                    deadline = min(deadline, time.monotonic() + self.time_limit + GRACE_SECONDS)
                    if stage != self.stage:
                        self.news.append(("stage", {"stage": stage, "fraction": fraction}))
                    self.stage, self.fraction = stage, fraction
                case {"event": "epoch", "data": data}:
                    self.news.append(("epoch", data))
                    beat = min(beat, time.monotonic() + NEWS_SECONDS)
                case {"event": "usable", "report": report, "folder": folder}:
                    self.usable = report, folder
                case {"event": "done", "report": report, "folder": folder}:
                    self._succeed(report, folder)
                    return False
                case {"event": "failed", "code": code, "message": message}:
                    if code == "trainer_died" and self._can_resume and self._write(leases.retry):
                        self._discard()
                        return True
                    if code == "training_failed" and self.queue == GPU:  # a CUDA error outlives the call that met it
                        self.trainer.restart()
                    self._cut_short(code, message)
                    return False
            if time.monotonic() >= deadline:
                self.trainer.restart()
                passed = f"The time limit of {self.time_limit:g} s passed while {self.stage}."
                self._cut_short("time_limit", f"{passed} Raise time_limit, or choose a cheaper model.")
                return False
            if time.monotonic() >= beat:
                beat = time.monotonic() + HEARTBEAT_SECONDS
                if not self._write(None):
                    self.trainer.restart()
                    self._discard()
                    return False
        self.trainer.stop()
        self._discard()
        return self._write(leases.hand_back)

    @property
    def _can_resume(self) -> bool:
        return self.usable is None and self.store.blobs.checkpoints(self.lease.run_id).exists()

    def _succeed(self, report: dict[str, Any], draft: str) -> None:
        try:
            Path(draft).rename(self.folder)
            self.store.blobs.remove(self.drafts)
            self.store.blobs.flush(self.folder)
        except OSError as error:  # also when the run has just been deleted, in which case failing it does nothing
            self._fail("storage_failed", f"The model could not be stored ({error.strerror}). Check the data folder.")
            return
        if not self._write(leases.succeed, report):
            self._discard()

    def _cut_short(self, code: str, message: str) -> None:
        """If there is a model already, only the work since then is lost."""
        if self.usable is None:
            self._fail(code, message)
        else:
            report, draft = self.usable
            self._succeed(report | {"warnings": [*report["warnings"], message]}, draft)

    def _fail(self, code: str, message: str) -> None:
        log.warning("Run %s failed: %s", self.lease.run_id, message)
        self._discard()
        self._write(leases.fail, code, message)

    def _discard(self) -> None:
        for folder in (self.drafts, self.folder):
            self.store.blobs.remove(folder)

    def _write(self, change: Callable[..., bool] | None, *arguments: object) -> bool:
        """Renews the lease and stores the news, and then makes any change. False if that was refused.

        Rides out a database that is away for less than the lease."""
        deadline = time.monotonic() + self.lease.seconds
        while True:
            try:
                with self.store.database.write() as session:
                    held = leases.renew(session, self.lease, self.stage, self.fraction, self.news)
                    done = change(session, self.lease, *arguments) if change else held
                self.news.clear()
                return done
            except OperationalError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(HEARTBEAT_SECONDS)
