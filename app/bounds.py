"""Keeps a huge model or batch from sinking the API.

Work that is surely small is done here, a few calls at a time, on cached models. The rest goes to `app.apart`."""

import threading
from collections.abc import AsyncIterable, Callable, Iterator
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, TypeVar
from weakref import WeakValueDictionary

from anyio import CapacityLimiter, to_thread
from cachetools import LRUCache, cached
from cachetools.keys import hashkey
from fastapi import Response
from fastapi.responses import HTMLResponse, StreamingResponse

from app import answers
from app.answers import PredictQuery
from app.apart import Apart
from db.settings import Settings
from whyfit import model_file
from whyfit.answers import plain
from whyfit.answers.contributions import ORDERS
from whyfit.data.records import count
from whyfit.model import Model
from whyfit.record import Json
from whyfit.report.contents import Facts

T = TypeVar("T")

CACHED_BYTES = 2**30
LOADED = 3.5
"""Times its arrays: what a forest takes once it has predicted, which is the most of any family."""
SMALL_MODEL_BYTES = 2**28
SMALL_FILE_BYTES = 2**24
SMALL_CELLS = 5_000_000
"""Rows, times the columns and classes."""
SMALL_WORK = 2**38
"""Rows, times the model's bytes. For an SVM, which reads all of itself for each row, it is a few seconds."""
INSTANT_WORK = 2**33
"""The body's bytes, times the model's. That mostly takes less time than a thread takes to wake."""
SMALL_AT_ONCE = 4
PACKED = (b"\x1f\x8b", b"PK", b"PAR1")
JSON = "application/json"


class Bounded:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._small, self._large = CapacityLimiter(SMALL_AT_ONCE), Apart(settings)
        # A stored model never changes, so this needs no invalidation.
        self._models = LRUCache[object, Model](CACHED_BYTES, lambda model: LOADED * model.size)
        self._lock = threading.Condition()
        self._model = cached(self._models, condition=self._lock)(model_file.load)
        self._warm = WeakValueDictionary[Path, Model]()
        """The cached models that have predicted, and so have nothing left to load."""

    async def predictions(self, file: Path, chunks: AsyncIterable[bytes], options: PredictQuery) -> Response:
        with SpooledTemporaryFile(2**20, dir=str(self._settings.data_dir)) as body:
            async for chunk in chunks:
                body.write(chunk)
            size = body.tell()
            reply = self._at_once(file, _whole(body), options) if size <= plain.MOST_BYTES else None
            if not reply and size <= SMALL_FILE_BYTES and file.stat().st_size <= SMALL_MODEL_BYTES:
                reply = await self._here(lambda: self._few_predictions(file, _whole(body), options))
            if reply:
                return Response(reply, media_type=JSON)
            body.seek(0)
            return await self._apart({"file": file, "options": options.model_dump(exclude_none=True)}, JSON, body)

    async def description(self, file: Path) -> Response:
        if file.stat().st_size > SMALL_MODEL_BYTES:
            return await self._apart({"file": file}, JSON)
        return Response(await self._here(lambda: answers.description(self._model(file))), media_type=JSON)

    async def held_out(self, file: Path, format: str) -> Response:
        media_type = "text/csv" if format == "csv" else JSON
        if file.stat().st_size > SMALL_FILE_BYTES:
            return await self._apart({"file": file, "format": format}, media_type)
        return Response(await self._here(lambda: answers.held_out(file, format)), media_type=media_type)

    async def report(self, facts: Facts, file: Path, held_out: Path) -> Response:
        if file.stat().st_size > SMALL_MODEL_BYTES or held_out.stat().st_size > SMALL_FILE_BYTES:
            return await self._apart({"file": file, "held_out": held_out, "facts": facts}, "text/html")
        return HTMLResponse(await self._here(lambda: answers.report(facts, self._model(file), held_out)))

    def _at_once(self, file: Path, body: bytes, options: PredictQuery) -> str | None:
        """In the event loop itself. None unless they are a few plain rows, and the model is small and warm."""
        model = self._warm.get(file)
        if not model or len(body) * model.size > INSTANT_WORK or any(vars(options).values()):
            return None
        with self._lock:
            self._models.get(hashkey(file))  # which marks it as used
        found = model.predict_plain(body)
        return answers.as_json(found) if found else None

    def _few_predictions(self, file: Path, body: bytes, options: PredictQuery) -> str | None:
        """None if they may be many."""
        model = self._model(file)
        needed = len(model.layout.plain) + len(model.layout.texts)  # JSON may list each column's values on one line
        rows = max(
            *(count(body, mark) for mark in (b"\n", b"\r", b"{") if mark in body),
            count(body, b",") // max(needed, 1),
            0,
        )
        rows *= ORDERS * min(len(model.layout.names), 1000) if options.explain else 1
        cells = rows * (len(model.columns) + len(model.classes))
        if body.startswith(PACKED) or cells > SMALL_CELLS or rows * model.size > SMALL_WORK:
            return None
        reply, self._warm[file] = answers.predictions(model, body, options), model
        return reply

    async def _here(self, work: Callable[[], T]) -> T:
        return await to_thread.run_sync(work, limiter=self._small)

    async def _apart(self, job: Json, media_type: str, body: IO[bytes] | None = None) -> Response:
        return StreamingResponse(blocks(await self._large.answer(job, body)), media_type=media_type)


def _whole(file: IO[bytes]) -> bytes:
    file.seek(0)
    return file.read()


def blocks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        while block := file.read(2**20):
            yield block
