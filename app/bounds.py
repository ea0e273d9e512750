"""Keeps a huge model or batch from sinking the API.

Work that is surely small is done here, a few calls at a time, on cached models. The rest goes to a process of its own,
which is killed if it passes its memory or its time: no estimate could cover a compressed file, or every family."""

import asyncio
import errno
import os
import signal
import threading
import time
from collections.abc import AsyncIterable, Callable, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile, TemporaryFile
from typing import IO, TypeVar

import psutil
from anyio import CapacityLimiter, to_thread
from cachetools import LRUCache, cached
from fastapi import Response
from fastapi.responses import HTMLResponse, StreamingResponse
from pydantic_core import from_json, to_json

from app import answers
from app.answers import PredictQuery
from app.problems import BusyError
from db.settings import Settings
from whyfit import model_file
from whyfit.answers.contributions import ORDERS
from whyfit.errors import TooLargeError
from whyfit.model import Model
from whyfit.record import Json
from whyfit.report.contents import Facts
from workers.process import environment_without_secrets, spawn

T = TypeVar("T")

CACHED_BYTES = 2**29
SMALL_MODEL_BYTES = 2**28
SMALL_FILE_BYTES = 2**24
SMALL_CELLS = 5_000_000
"""Rows, times the columns and classes."""
SMALL_WORK = 2**38
"""Rows, times the model's bytes. For an SVM, which reads all of itself for each row, it is a few seconds."""
SMALL_AT_ONCE, LARGE_AT_ONCE, LARGE_WAITING = 4, 2, 30
PACKED = (b"\x1f\x8b", b"PK", b"PAR1")
JSON = "application/json"


class Bounded:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._small, self._large = CapacityLimiter(SMALL_AT_ONCE), CapacityLimiter(LARGE_AT_ONCE)
        # A stored model never changes, so this needs no invalidation.
        models = LRUCache[object, Model](CACHED_BYTES, lambda model: model.size)
        self._model = cached(models, condition=threading.Condition())(model_file.load)

    async def predictions(self, file: Path, chunks: AsyncIterable[bytes], options: PredictQuery) -> Response:
        with SpooledTemporaryFile(2**20, dir=str(self._settings.data_dir)) as body:
            async for chunk in chunks:
                body.write(chunk)
            if body.tell() <= SMALL_FILE_BYTES and file.stat().st_size <= SMALL_MODEL_BYTES:
                body.seek(0)
                if reply := await self._here(lambda: self._few_predictions(file, body.read(), options)):
                    return Response(reply, media_type=JSON)
            job = {"file": file, "body": body.fileno(), "options": options.model_dump(exclude_none=True)}
            body.flush()
            os.lseek(body.fileno(), 0, os.SEEK_SET)
            return await self._apart(job, JSON)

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

    def _few_predictions(self, file: Path, body: bytes, options: PredictQuery) -> str | None:
        """None if they may be many."""
        model = self._model(file)
        needed = len(model.layout.plain) + len(model.layout.texts)  # JSON may list each column's values on one line
        rows = max(*map(body.count, (b"\n", b"\r", b"{")), body.count(b",") // max(needed, 1))
        rows *= ORDERS * min(len(model.layout.names), 1000) if options.explain else 1
        cells = rows * (len(model.columns) + len(model.classes))
        if body.startswith(PACKED) or cells > SMALL_CELLS or rows * model.size > SMALL_WORK:
            return None
        return answers.predictions(model, body, options)

    async def _here(self, work: Callable[[], T]) -> T:
        return await to_thread.run_sync(work, limiter=self._small)

    async def _apart(self, job: Json, media_type: str) -> Response:
        if self._large.statistics().tasks_waiting >= LARGE_WAITING:
            raise BusyError(f"{LARGE_WAITING} large requests are waiting already. Try again, or send fewer rows.")
        with TemporaryFile(dir=self._settings.data_dir) as reply:
            async with self._large:
                status = await self._watch(job | {"reply": reply.fileno()})
            reply.seek(0)
            if status == answers.REFUSED:
                code, message = from_json(reply.read())
                raise TooLargeError(message) if code == TooLargeError.code else answers.RefusedError(code, message)
            if status == -signal.SIGKILL:
                raise _past("the machine's memory")
            if status in (errno.ENOSPC, errno.EDQUOT):
                raise OSError(status, os.strerror(status))
            if status:
                raise RuntimeError(f"`whyfit answer` exited with status {status}")
            return StreamingResponse(blocks(os.fdopen(os.dup(reply.fileno()), "rb")), media_type=media_type)

    async def _watch(self, job: Json) -> int:
        memory, seconds = self._settings.predict_memory, self._settings.predict_seconds
        files = [job[name] for name in ("body", "reply") if name in job]
        with spawn("answer", environment_without_secrets(), files=files) as process:
            try:
                assert process.stdin
                await to_thread.run_sync(process.stdin.write, to_json(job) + b"\n")  # a long one fills the pipe
                deadline, usage = time.monotonic() + seconds, psutil.Process(process.pid)
                while process.poll() is None:
                    with suppress(psutil.NoSuchProcess):
                        if usage.memory_info().rss > memory:
                            raise _past(f"the limit of {memory.human_readable()} of memory (WHYFIT_PREDICT_MEMORY)")
                    if time.monotonic() > deadline:
                        raise _past(f"the limit of {seconds:g} s (WHYFIT_PREDICT_SECONDS)")
                    await asyncio.sleep(0.02)
                return process.returncode
            finally:
                process.kill()


def blocks(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        while block := file.read(2**20):
            yield block


def _past(limit: str) -> TooLargeError:
    return TooLargeError(f"The answer passed {limit}. Send fewer rows, or download the model for whyfit.load.")
