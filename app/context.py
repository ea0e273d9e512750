"""What the routes work with."""

import threading
from pathlib import Path
from typing import Annotated

from cachetools import LRUCache, cached
from fastapi import Depends, Request
from fastapi.concurrency import run_in_threadpool

from app.waiting import Watcher
from db import blobs, datasets, roster, runs
from db.store import Store
from db.tables import UNFINISHED, Run
from whyfit import model_file
from whyfit.data.stack import stacked_columns
from whyfit.data.storage import load_columns, load_table
from whyfit.model import Model
from whyfit.spec.profile import Profile
from workers.queue import Queue

MOST_MODEL_BYTES = 2**29
MOST_PROFILED_COLUMNS = 300_000


class Context:
    def __init__(self, store: Store, queue: Queue) -> None:
        self.database, self.blobs, self.queue = store.database, store.blobs, queue
        self._watcher = Watcher(store.database)
        # Neither a dataset nor a stored model ever changes, so these need no invalidation.
        self._model = cached(LRUCache(MOST_MODEL_BYTES, lambda model: model.size), lock=threading.Lock())(
            model_file.load
        )
        profiles: LRUCache[object, Profile] = LRUCache(MOST_PROFILED_COLUMNS, lambda profile: len(profile.columns))
        self.profile = cached(profiles, lock=threading.Lock())(self._profile)

    def run(self, run_id: str) -> Run:
        with self.database.read() as session:
            return runs.get(session, run_id)

    async def ended(self, run: Run, seconds: float) -> Run:
        """The run once it has ended, or as it is after so long."""
        if not seconds or run.status not in UNFINISHED:
            return run
        await self._watcher.wait(run.id, seconds)
        return await run_in_threadpool(self.run, run.id)

    def has_gpu(self) -> bool:
        with self.database.read() as session:
            return roster.has_gpu(session)

    def results(self, run_id: str) -> Path:
        """The folder of a run that has succeeded."""
        with self.database.read() as session:
            return self.blobs.attempt(run_id, runs.succeeded(session, run_id).attempt)

    def model(self, run_id: str) -> Model:
        return self._model(self.results(run_id) / blobs.MODEL)

    def _profile(self, *dataset_ids: str) -> Profile:
        """Of the datasets stacked."""
        with self.database.read() as session:
            found = [datasets.hold(session, each) for each in dataset_ids]
        folders = [self.blobs.dataset(each) for each in dataset_ids]
        columns = stacked_columns([*map(load_table, folders)]) if folders[1:] else load_columns(folders[0])
        is_libsvm = all(dataset.format == "libsvm" for dataset in found)
        return Profile(columns, sum(dataset.rows for dataset in found), absent_is_zero=is_libsvm)


async def _context(request: Request) -> Context:
    return request.app.state.context


Service = Annotated[Context, Depends(_context)]
