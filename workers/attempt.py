"""One attempt at a run: hand it to the child, keep the lease, and store how it ended."""

import errno
import logging
import threading
import time
from collections.abc import Callable, Sequence
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from sqlalchemy.orm import Session

from db import blobs, datasets, leases, runs
from db.store import Store
from db.tables import GPU, Dataset, Run
from whyfit.figures import Metrics
from workers.tenure import HEARTBEAT_SECONDS, Tenure, patiently
from workers.trainer import Trainer

NEWS_SECONDS = 0.1
"""An epoch waits this long for others to be stored with."""
GRACE_SECONDS = 1.0
"""Past the time limit, for solvers that watch the clock to finish by themselves."""
BUCKET_LEASES = 20
"""How long each try waits for a bucket that is away."""
STARTING_SECONDS = 600

log = logging.getLogger(__name__)


class Attempt:
    """Each method that ends it answers whether the run went back in the queue, and so needs another message."""

    def __init__(self, store: Store, trainer: Trainer, tenure: Tenure, run: Run, test: Dataset | None) -> None:
        self.blobs, self.trainer, self.tenure, self.run, self.test = store.blobs, trainer, tenure, run, test
        self.enqueued_at: datetime = run.enqueued_at
        self.queue, self.has_bucket = run.queue, store.settings.storage_url is not None
        self.folder = store.blobs.attempt(run.id, run.attempt)
        self.drafts = self.folder.with_suffix(".drafts")
        self.origin: Path | None = None
        """The folder of the run whose model this one starts from."""
        self.inherited: dict[str, Any] = {}
        """The parts of a report that a check takes from that run."""
        self.usable: tuple[dict[str, Any], str] | None = None

    @classmethod
    def begin(
        cls, store: Store, trainer: Trainer, run_id: str, queues: Sequence[str], stopping: threading.Event
    ) -> "Attempt | None":
        def claim(session: Session) -> Attempt | None:
            if not (claimed := leases.claim(session, run_id, store.settings.lease_seconds, queues)):
                return None
            lease, run = claimed
            test = datasets.hold(session, run.test_dataset_id) if run.test_dataset_id else None
            attempt = cls(store, trainer, Tenure(store.database, lease, stopping), run, test)
            if origin_id := runs.origin_id(run.resolved):
                attempt.origin = store.blobs.attempt(origin_id, (origin := runs.get(session, origin_id)).attempt)
                if "check" in run.resolved:
                    attempt.inherited = {"metrics": Metrics(**runs.metrics(session, origin)).model_dump(mode="json")}
            return attempt

        return None if stopping.is_set() else patiently(store.database, claim, stopping)

    def see_through(self) -> bool:
        log.info("The run started", extra={"fields": {"attempt": self.run.attempt}})
        self._discard()  # a restored backup may hold what a later attempt of this number left
        try:
            return self._watch() if self._transfer(self._fetch) else self._hand_back()
        except OSError as error:  # also when the run has just been deleted, in which case failing it does nothing
            log.exception("The run's files could not be read or written")
            self.usable = None
            return self._retry(blobs.explain(error)) or self._cut_short("storage_failed", blobs.explain(error))

    def _transfer(self, work: Callable[[], object]) -> bool:
        """False if it was abandoned. With a bucket it may outlast the lease, and waits for one that is away."""
        if not self.has_bucket:
            work()
            return True
        ended, patience = threading.Event(), time.monotonic() + BUCKET_LEASES * self.tenure.lease.seconds

        def until_it_is_back() -> None:
            for pause in (min(0.5 * 2**at, 10) for at in count()):
                try:
                    work()
                    return
                except OSError as error:
                    if error.errno != errno.EIO or time.monotonic() > patience or ended.wait(pause):
                        raise
                    log.warning("Waiting for the bucket (%s)", error.strerror)

        try:
            return self.tenure.during(until_it_is_back)
        finally:
            ended.set()

    def _fetch(self) -> None:
        test = self.test and self.blobs.fetch(self.blobs.dataset(self.test.id) / blobs.ORIGINAL)
        self.job = {
            "run_id": self.run.id,
            "spec": self.run.spec,
            "tables": [self.blobs.fetch_table(each) for each in runs.dataset_ids(self.run.resolved)],
            "test": self.test and {"path": test, "options": self.test.options},
            "origin": self.origin and {name: self.blobs.fetch(self.origin / name) for name in blobs.RESULTS},
            "folder": self.drafts,
            "checkpoints": self.blobs.checkpoints(self.run.id),
            "gpu": self.queue == GPU,
        }

    def _watch(self) -> bool:
        self.trainer.begin(self.job)
        tenure, time_limit = self.tenure, self.run.resolved["time_limit"]
        deadline, beat = time.monotonic() + STARTING_SECONDS + time_limit, time.monotonic() + HEARTBEAT_SECONDS
        while not tenure.stopping.is_set():
            match self.trainer.next_event(min(beat, deadline) - time.monotonic()):
                case {"event": "progress", "stage": stage, "fraction": fraction}:
                    deadline = min(deadline, time.monotonic() + time_limit + GRACE_SECONDS)
                    if stage != tenure.stage:
                        tenure.news.append(("stage", {"stage": stage, "fraction": fraction}))
                    tenure.stage, tenure.fraction = stage, fraction
                case {"event": "epoch", "data": data}:
                    tenure.news.append(("epoch", data))
                    beat = min(beat, time.monotonic() + NEWS_SECONDS)
                case {"event": "usable", "report": report, "folder": folder}:
                    self.usable = report, folder
                case {"event": "done", "report": report, "folder": folder}:
                    return self._succeed(self.inherited | report, folder)
                case {"event": "failed", "code": "trainer_died", "message": message}:
                    # Whoever killed it may have had nothing against this run.
                    return self._retry(message) or self._cut_short("trainer_died", message)
                case {"event": "failed", "code": code, "message": message}:
                    if code == "training_failed" and self.queue == GPU:  # a CUDA error outlives the call that met it
                        self.trainer.restart()
                    return self._cut_short(code, message)
            if time.monotonic() >= deadline:
                self.trainer.restart()
                passed = f"The time limit of {time_limit:g} s passed while {tenure.stage}."
                return self._cut_short("time_limit", f"{passed} Raise time_limit, or choose a cheaper model.")
            if time.monotonic() >= beat:
                if not tenure.beat():
                    self.trainer.restart()
                    return self._hand_back()
                beat = time.monotonic() + HEARTBEAT_SECONDS
        self.trainer.stop()
        return self._hand_back()

    def _succeed(self, report: dict[str, Any], draft: str) -> bool:
        Path(draft).rename(self.folder)
        self.blobs.discard(self.drafts)
        if self._transfer(lambda: self.blobs.flush(self.folder)) and self.tenure.end(leases.succeed, report):
            log.info("The run succeeded", extra={"fields": {"verdict": report["diagnosis"]["verdict"]}})
            return False
        handed_back = self._hand_back()
        self.blobs.remove(self.folder)
        return handed_back

    def _cut_short(self, code: str, message: str) -> bool:
        """If there is a model already, only the work since then is lost."""
        if self.usable is not None:
            report, draft = self.usable
            return self._succeed(report | {"warnings": [*report["warnings"], message]}, draft)
        self._discard()
        if self.tenure.end(leases.fail, code, message):
            log.warning("The run failed: %s", message, extra={"fields": {"code": code}})
        return False

    def _retry(self, message: str) -> bool:
        if self.usable is None:
            self._discard()  # first, as the database may need the room
        if retried := self.tenure.end(leases.retry):
            log.warning("The run will be tried again: %s", message)
            self._discard()
        return retried

    def _hand_back(self) -> bool:
        """That does nothing to a run that is no longer this worker's."""
        self._discard()
        handed_back = self.tenure.end(leases.hand_back)
        log.info("The run was handed back" if handed_back else "The run was cancelled, deleted or taken over")
        return handed_back

    def _discard(self) -> None:
        for folder in (self.drafts, self.folder):
            self.blobs.discard(folder)
