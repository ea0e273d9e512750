"""`Prefer: wait` and event streams hold no thread and no connection: one thread asks about all the awaited runs."""

import asyncio
import logging
import math
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Header

from db import runs
from db.database import Database

MOST_SECONDS = 120
SHORTEST_PAUSE, LONGEST_PAUSE = 0.003, 0.1
PAUSE_FOR_EACH = 0.0005

log = logging.getLogger(__name__)


async def _preferred_wait(
    prefer: Annotated[str, Header(description="`wait=N` holds the reply until the run ends.")] = "",
) -> float:
    found = re.search(r'(?:^|[,;\s])wait\s*=\s*"?(\d+(?:\.\d+)?)', prefer, re.IGNORECASE)
    return min(float(found[1]), MOST_SECONDS) if found else 0.0


Wait = Annotated[float, Depends(_preferred_wait)]


@dataclass(frozen=True, eq=False)
class _Waiter:
    run_id: str
    event_number: float
    since: float
    woken: asyncio.Event
    loop: asyncio.AbstractEventLoop


class Watcher:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: set[_Waiter] = set()
        self._wanted = threading.Event()
        self.closed = False
        """The API is stopping, so each reply should go out as things stand."""
        threading.Thread(target=self._watch, daemon=True).start()

    async def wait(self, run_id: str, seconds: float | None, event_number: float = math.inf) -> None:
        """Until the run has ended, or has an event later than that one."""
        waiter = _Waiter(run_id, event_number, time.monotonic(), asyncio.Event(), asyncio.get_running_loop())
        self._waiting.add(waiter)
        self._wanted.set()
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(waiter.woken.wait(), seconds)
        finally:
            self._waiting.remove(waiter)

    def _watch(self) -> None:
        while self._wanted.wait():
            self._wanted.clear()
            while waiting := self._waiting.copy():
                # A run that has been awaited for long loses little to a longer pause, and many make the query dear.
                youngest = time.monotonic() - max(waiter.since for waiter in waiting)
                time.sleep(min(max(youngest / 40, SHORTEST_PAUSE, len(waiting) * PAUSE_FOR_EACH), LONGEST_PAUSE))
                latest = {} if self.closed else self._unfinished({waiter.run_id for waiter in waiting})
                for waiter in waiting:
                    if waiter.run_id not in latest or latest[waiter.run_id] > waiter.event_number:
                        waiter.loop.call_soon_threadsafe(waiter.woken.set)

    def _unfinished(self, among: set[str]) -> dict[str, int]:
        try:
            with self._database.read() as session:
                return runs.unfinished(session, among)
        except Exception as error:
            log.warning("Waiting runs could not be checked (%s)", error.__cause__ or error)
            return {}  # each reply then meets the error itself
