"""`Prefer: wait`. A waiting reply holds no thread and no connection: one thread asks about all the awaited runs."""

import asyncio
import logging
import re
import threading
import time
from contextlib import suppress
from typing import Annotated

from fastapi import Depends, Header

from db import runs
from db.database import Database

MOST_SECONDS = 120
SHORTEST_PAUSE, LONGEST_PAUSE = 0.003, 0.1

log = logging.getLogger(__name__)


async def _preferred_wait(
    prefer: Annotated[str, Header(description="`wait=N` holds the reply until the run ends.")] = "",
) -> float:
    found = re.search(r'(?:^|[,;\s])wait\s*=\s*"?(\d+(?:\.\d+)?)', prefer, re.IGNORECASE)
    return min(float(found[1]), MOST_SECONDS) if found else 0.0


Wait = Annotated[float, Depends(_preferred_wait)]


class Watcher:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._waiting: dict[asyncio.Event, tuple[str, asyncio.AbstractEventLoop, float]] = {}
        self._wanted = threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    async def wait(self, run_id: str, seconds: float) -> None:
        ended = asyncio.Event()
        self._waiting[ended] = run_id, asyncio.get_running_loop(), time.monotonic()
        self._wanted.set()
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(ended.wait(), seconds)
        finally:
            del self._waiting[ended]

    def _watch(self) -> None:
        while self._wanted.wait():
            self._wanted.clear()
            while waiting := self._waiting.copy():
                # A run that has been awaited for long loses little to a longer pause.
                youngest = time.monotonic() - max(since for _, _, since in waiting.values())
                time.sleep(min(max(youngest / 40, SHORTEST_PAUSE), LONGEST_PAUSE))
                going = self._unfinished({run_id for run_id, _, _ in waiting.values()})
                for ended, (run_id, loop, _) in waiting.items():
                    if run_id not in going:
                        loop.call_soon_threadsafe(ended.set)

    def _unfinished(self, among: set[str]) -> set[str]:
        try:
            with self._database.read() as session:
                return runs.unfinished(session, among)
        except Exception as error:
            log.warning("Waiting runs could not be checked (%s)", error)
            return set()  # each reply then meets the error itself
