"""A Celery worker that trains one run at a time, on all its cores, and sweeps for runs that were dropped."""

import logging
import math
import socket
import threading
import time
import warnings
from collections.abc import Sequence
from contextlib import suppress

from celery.exceptions import SecurityWarning
from celery.signals import setup_logging, worker_shutting_down

from db import orphans, receipts, roster, tables
from db.errors import UnavailableError
from db.store import Store
from db.tables import CPU, GPU, new_id, now
from whyfit.errors import WhyfitError
from workers import chores, logs, memory
from workers.attempt import Attempt
from workers.queue import TRAIN, Queue
from workers.sweep import SWEEP_SECONDS, sweep
from workers.trainer import Trainer

TIDY_SECONDS = 3600
IDLE_SECONDS = 1

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, store: Store, queues: Sequence[str] | None) -> None:
        """With no queues named, it takes all that its hardware suits."""
        self.store, self.trainer, self.queue = store, Trainer(), Queue(store.settings)
        self.stopping = threading.Event()
        self.reached, self.busy_until = now(), 0.0
        hardware = self.trainer.hardware() | {"memory": memory.available()}
        self.queues = sorted(set(queues or [CPU, GPU][: 2 if hardware["gpu"] else 1]))
        if GPU in self.queues and not hardware["gpu"]:
            self.trainer.stop()
            raise WhyfitError("PyTorch sees no GPU here. Install its CUDA build and the driver, or use --queue cpu.")
        times = {"started_at": now(), "alive_until": now()}
        self.row = tables.Worker(id=new_id(), host=socket.gethostname(), queues=self.queues, **hardware, **times)

    def run(self) -> None:
        """Until SIGTERM or SIGINT, which hand the run in hand back to the queue."""
        celery = self.queue.celery

        @celery.task(name=TRAIN, shared=False)  # type: ignore[untyped-decorator]
        def train(run_id: str) -> None:
            with logs.about(run_id=run_id):
                self.train(run_id)

        worker_shutting_down.connect(lambda **_: self.stopping.set(), weak=False)
        setup_logging.connect(lambda **_: None, weak=False)  # with a receiver, Celery leaves logging alone
        chores.repeat(self._tidy, TIDY_SECONDS)
        sweeper = threading.Thread(target=self._sweep, daemon=True)
        sweeper.start()
        warnings.filterwarnings("ignore", category=SecurityWarning)  # as root, it advises an option that we lack
        alone = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
        try:
            celery.Worker(
                pool_cls="solo", concurrency=1, queues=self.queues, quiet=True, redirect_stdouts=False, **alone
            ).start()
        finally:
            self.trainer.stop()
            self.stopping.set()
            sweeper.join(SWEEP_SECONDS)

    def train(self, run_id: str) -> None:
        self.busy_until = math.inf
        try:
            if attempt := Attempt.begin(self.store, self.trainer, run_id, self.queues, self.stopping):
                self.reached = attempt.enqueued_at
                if attempt.see_through():
                    self.queue.enqueue(run_id, attempt.queue)
        except Exception:
            log.exception("The attempt broke off. The run will be tried again when its lease lapses.")
            self.trainer.restart()  # its events must not be taken for the next run's
        finally:
            self.busy_until = time.monotonic() + IDLE_SECONDS

    def _sweep(self) -> None:
        # Nobody could renew a lease while the database was away, so the first sweep after that reclaims none.
        answered = True
        while not self.stopping.is_set():
            try:
                reached = self.reached if time.monotonic() < self.busy_until else now()
                sweep(self.store, self.queue, self.row, reached, reclaims=answered)
                answered = True
            except Exception as error:
                log.warning("The sweep failed (%s)", error.__cause__ or error)
                answered = False
            self.stopping.wait(SWEEP_SECONDS)
        with suppress(UnavailableError), self.store.database.write() as session:
            roster.report(session, self.row, 0)

    def _tidy(self) -> None:
        with self.store.database.write() as session:
            receipts.forget_the_old(session)
        orphans.remove(self.store.database, self.store.blobs)
