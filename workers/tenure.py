"""A worker's hold on a run: it renews the lease, and carries the run's progress to the database."""

import contextvars
import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

from sqlalchemy.orm import Session

from db import events, leases
from db.database import Database
from db.errors import UnavailableError
from db.leases import Lease

T = TypeVar("T")

HEARTBEAT_SECONDS = 0.4

log = logging.getLogger(__name__)


class Tenure:
    def __init__(self, database: Database, lease: Lease, stopping: threading.Event) -> None:
        self.database, self.lease, self.stopping = database, lease, stopping
        self.stage, self.fraction = "starting", 0.0
        self.news: list[events.News] = []

    def beat(self) -> bool:
        """False once the run is no longer this worker's. While the database is away the work goes on."""
        try:
            with self.database.write() as session:
                held = self._renew(session)
        except UnavailableError:
            return True
        self.news.clear()
        return held

    def end(self, change: Callable[..., bool], *arguments: object) -> bool:
        """Stores the last news and makes the change, one of those in `leases`. False if that was refused."""

        def write(session: Session) -> bool:
            self._renew(session)
            return change(session, self.lease, *arguments)

        done = patiently(self.database, write, self.stopping)
        self.news.clear()
        return done

    def during(self, work: Callable[[], object]) -> bool:
        """Beats until a transfer of files ends. False if it was abandoned: the run is lost, or the worker stops."""
        future: Future[object] = Future()

        def run() -> None:
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

        threading.Thread(target=contextvars.copy_context().run, args=[run], daemon=True).start()
        while not wait([future], HEARTBEAT_SECONDS).done:
            if self.stopping.is_set() or not self.beat():
                return False
        future.result()
        return True

    def _renew(self, session: Session) -> bool:
        return leases.renew(session, self.lease, self.stage, self.fraction, self.news)


def patiently(database: Database, write: Callable[[Session], T], stopping: threading.Event) -> T:
    """Waits for a database that is away, unless the worker must stop."""
    told = False
    while True:
        try:
            with database.write() as session:
                return write(session)
        except UnavailableError as error:
            if not told:
                log.warning("Waiting for the database (%s)", error.__cause__)
            told = True
            if stopping.wait(HEARTBEAT_SECONDS):
                raise
