"""A Celery worker that trains one run at a time, on all its cores, and sweeps for runs that were dropped."""

import logging
import threading
import warnings
from datetime import timedelta

from celery.exceptions import SecurityWarning
from celery.signals import worker_shutting_down

from db import leases
from db.store import Store
from db.tables import now
from workers.attempt import Attempt
from workers.queue import TRAIN, Queue
from workers.trainer import Trainer

SWEEP_SECONDS = 2.0
OVERDUE = timedelta(seconds=4)

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, store: Store) -> None:
        self.store, self.queue, self.trainer = store, Queue(store.settings), Trainer()
        self.stopping = threading.Event()
        self.attempt: Attempt | None = None

    def run(self, queue: str) -> None:
        """Until SIGTERM or SIGINT, which hand the run in hand back to the queue."""
        celery = self.queue.celery

        @celery.task(name=TRAIN, shared=False)  # type: ignore[untyped-decorator]
        def train(run_id: str) -> None:
            self.train(run_id)

        worker_shutting_down.connect(lambda **_: self.stopping.set(), weak=False)
        threading.Thread(target=self._sweep, daemon=True).start()
        warnings.filterwarnings("ignore", category=SecurityWarning)  # as root, it advises an option that we lack
        alone = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
        try:
            celery.Worker(
                pool_cls="solo", concurrency=1, queues=[queue], quiet=True, redirect_stdouts=False, **alone
            ).start()
        finally:
            self.trainer.stop()

    def train(self, run_id: str) -> None:
        try:
            self.attempt = None if self.stopping.is_set() else Attempt.begin(self.store, self.trainer, run_id)
            if self.attempt and self.attempt.see_through(self.stopping):
                self.queue.enqueue(run_id)
        except Exception:
            # The lease will lapse and the run be tried again. Its events must not be taken for the next run's.
            self.trainer.restart()
            raise
        finally:
            self.attempt = None

    def _sweep(self) -> None:
        while not self.stopping.wait(SWEEP_SECONDS):
            try:
                with self.store.database.write() as session:
                    # Messages come in order, so one that was sent well before the latest to come has been lost.
                    reached = attempt.enqueued_at if (attempt := self.attempt) else now()
                    due = leases.reclaim(session) + leases.overdue(session, reached - OVERDUE)
            except Exception as error:
                log.warning("The sweep could not reach the database (%s)", error)
                continue
            for run_id in due:
                self.queue.enqueue(run_id)
