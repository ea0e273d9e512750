"""A Celery worker that trains one run at a time, on all its cores, and sweeps for runs that were dropped."""

import logging
import socket
import threading
import warnings
from collections.abc import Sequence
from contextlib import suppress

from celery.exceptions import SecurityWarning
from celery.signals import worker_shutting_down
from sqlalchemy.exc import OperationalError

from db import roster, tables
from db.store import Store
from db.tables import CPU, GPU, new_id, now
from whyfit.errors import WhyfitError
from workers.attempt import Attempt
from workers.queue import TRAIN, Queue
from workers.sweep import SWEEP_SECONDS, sweep
from workers.trainer import Trainer

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, store: Store, queues: Sequence[str] | None) -> None:
        """With no queues named, it takes all that its hardware suits."""
        self.store, self.trainer, self.queue = store, Trainer(), Queue(store.settings)
        self.stopping = threading.Event()
        self.attempt: Attempt | None = None
        hardware = self.trainer.hardware()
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
            self.train(run_id)

        worker_shutting_down.connect(lambda **_: self.stopping.set(), weak=False)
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
        try:
            if not self.stopping.is_set():
                self.attempt = Attempt.begin(self.store, self.trainer, run_id, self.queues)
            if self.attempt and self.attempt.see_through(self.stopping):
                self.queue.enqueue(run_id, self.attempt.queue)
        except Exception:
            # The lease will lapse and the run be tried again. Its events must not be taken for the next run's.
            self.trainer.restart()
            raise
        finally:
            self.attempt = None

    def _sweep(self) -> None:
        while not self.stopping.is_set():
            try:
                sweep(self.store, self.queue, self.row, attempt.enqueued_at if (attempt := self.attempt) else now())
            except Exception as error:
                log.warning("The sweep could not reach the database (%s)", error)
            self.stopping.wait(SWEEP_SECONDS)
        with suppress(OperationalError), self.store.database.write() as session:
            roster.report(session, self.row, 0)
