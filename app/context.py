"""What the routes work with."""

import threading
from pathlib import Path
from typing import Annotated

from anyio import CapacityLimiter, to_thread
from cachetools import LRUCache, TTLCache, cached
from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool

from app import readiness
from app.bounds import Bounded
from app.metrics import Metrics
from app.waiting import Watcher
from db import blobs, datasets, roster, runs
from db.store import Store
from db.tables import UNFINISHED, Run
from whyfit.data.stack import stacked_columns
from whyfit.data.storage import load_columns, load_table
from whyfit.spec.profile import Profile
from whyfit.threads import cores
from workers.queue import Queue

MOST_PROFILED_COLUMNS = 300_000
READY_FOR_SECONDS = 0.5
FOUND_FOR_SECONDS = 1
"""A run that was deleted through an API on another machine can predict here for so much longer."""
SMALL_UPLOADS, LARGE_UPLOADS = 4, 1
"""That are read at once. The others wait on disk."""


class Context:
    def __init__(self, store: Store, queue: Queue) -> None:
        self.database, self.blobs, self.queue, self.settings = store.database, store.blobs, queue, store.settings
        self.key = store.settings.key
        self.watcher, self.metrics = Watcher(store.database), Metrics(store.database)
        self.bounded = Bounded(store.settings)
        # A dataset never changes, so this needs no invalidation.
        profiles: LRUCache[object, Profile] = LRUCache(MOST_PROFILED_COLUMNS, lambda profile: len(profile.columns))
        self.profile = cached(profiles, condition=threading.Condition())(self._profile)
        # Anyone may ask, so one thread does it and the others share its answer.
        self._lacking = cached(TTLCache(1, READY_FOR_SECONDS))(lambda: readiness.lacking(store, queue))
        self.reading = CapacityLimiter(SMALL_UPLOADS), CapacityLimiter(LARGE_UPLOADS)
        self._one_at_a_time = CapacityLimiter(1)
        self._models: TTLCache[str, Path] = TTLCache(1000, FOUND_FOR_SECONDS)

    async def lacking(self) -> list[str]:
        return await to_thread.run_sync(self._lacking, limiter=self._one_at_a_time)

    def run(self, run_id: str) -> Run:
        with self.database.read() as session:
            return runs.get(session, run_id)

    async def ended(self, run: Run, seconds: float) -> Run:
        """The run once it has ended, or as it is after so long."""
        if not seconds or run.status not in UNFINISHED:
            return run
        await self.watcher.wait(run.id, seconds)
        return await run_in_threadpool(self.run, run.id)

    def has_gpu(self) -> bool:
        with self.database.read() as session:
            return roster.has_gpu(session)

    def most_cores(self, queue: str) -> int:
        with self.database.read() as session:
            return roster.most_cores(session, queue) or cores()

    def most_memory(self, queue: str) -> int | None:
        with self.database.read() as session:
            return roster.most_memory(session, queue)

    def result(self, run_id: str, name: str) -> Path:
        """A file of a run that has succeeded."""
        with self.database.read() as session:
            folder = self.blobs.attempt(run_id, runs.succeeded(session, run_id).attempt)
        return self.blobs.fetch(folder / name)

    async def model(self, run_id: str) -> Path:
        """Asking the database would take longer than predicting a row does."""
        if not ((file := self._models.get(run_id)) and file.exists()):
            file = self._models[run_id] = await run_in_threadpool(self.result, run_id, blobs.MODEL)
        return file

    def _profile(self, *dataset_ids: str) -> Profile:
        """Of the datasets stacked."""
        with self.database.read() as session:
            found = [datasets.hold(session, each) for each in dataset_ids]
        folders = [self.blobs.fetch_table(each) for each in dataset_ids]
        columns = stacked_columns([*map(load_table, folders)]) if folders[1:] else load_columns(folders[0])
        is_libsvm = all(dataset.format == "libsvm" for dataset in found)
        return Profile(columns, sum(dataset.rows for dataset in found), absent_is_zero=is_libsvm)


async def _context(request: Request) -> Context:
    return request.app.state.context


Service = Annotated[Context, Depends(_context)]
