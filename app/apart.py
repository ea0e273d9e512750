"""Processes for large answers. One is killed if it passes its memory or its time: no estimate could cover a compressed
file, or every family. One that has answered waits a while for the next call, since starting takes most of a second."""

import asyncio
import errno
import os
import shutil
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from tempfile import TemporaryFile
from typing import IO

import psutil
from anyio import CapacityLimiter, to_thread
from pydantic_core import from_json, to_json

from app import answers
from app.problems import BusyError
from db.settings import Settings
from whyfit.errors import TooLargeError
from whyfit.record import Json
from workers.process import environment_without_secrets, spawn

AT_ONCE, MOST_WAITING = 2, 30
IDLE_SECONDS, CHECK_SECONDS = 60, 0.02
MOST_IDLE_SHARE = 0.2
"""Of the memory limit. A process that has kept more of an earlier answer's would take it from the next."""


class Apart:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._turns = settings, CapacityLimiter(AT_ONCE)
        self._idle: dict[_Process, asyncio.TimerHandle] = {}

    async def answer(self, job: Json, body: IO[bytes] | None = None) -> IO[bytes]:
        """The reply, in a file for the caller to close."""
        if self._turns.statistics().tasks_waiting >= MOST_WAITING:
            raise BusyError(f"{MOST_WAITING} large requests are waiting already. Try again, or send fewer rows.")
        with ExitStack() as on_failure:
            reply = on_failure.enter_context(TemporaryFile(dir=self._settings.data_dir))
            async with self._turns:
                with self._lent() as process:
                    status = await process.answer(job, body, reply)
            _check(status, reply)
            on_failure.pop_all()
        return reply

    @contextmanager
    def _lent(self) -> Iterator["_Process"]:
        """One that is left in the middle of a job is killed."""
        for dead in [each for each in self._idle if not each.size()]:
            self._end(dead)
        with ExitStack() as on_failure:
            if self._idle:
                process, timer = self._idle.popitem()
                timer.cancel()
            else:
                process = _Process(self._settings)
            on_failure.push(process)
            yield process
            if 0 < process.size() < MOST_IDLE_SHARE * self._settings.predict_memory:
                self._idle[process] = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._end, process)
                on_failure.pop_all()

    def _end(self, process: "_Process") -> None:
        self._idle.pop(process).cancel()
        process.close()


class _Process(ExitStack):
    """It shares one file with the API, which holds a body on the way in and the reply on the way out."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self.settings, self.file = settings, self.enter_context(TemporaryFile(dir=settings.data_dir, buffering=0))  # noqa: SIM115
        self.process = self.enter_context(
            spawn("answer", environment_without_secrets(), subprocess.PIPE, [self.file.fileno()])
        )
        self.callback(self.process.kill)

    def size(self) -> int:
        """0 once it has ended."""
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(self.process.pid).memory_info().rss
        return 0

    async def answer(self, job: Json, body: IO[bytes] | None, reply: IO[bytes]) -> int:
        await to_thread.run_sync(self._send, job, body)
        status = await self._status()
        await to_thread.run_sync(self._collect, reply)
        return status

    def _send(self, job: Json, body: IO[bytes] | None) -> None:
        assert self.process.stdin
        if body:
            with open(self.file.fileno(), "wb", closefd=False) as file:
                shutil.copyfileobj(body, file)
        self.process.stdin.write(to_json(job | {"shared": self.file.fileno()}) + b"\n")

    def _collect(self, reply: IO[bytes]) -> None:
        self.file.seek(0)
        shutil.copyfileobj(self.file, reply)
        for file in (self.file, reply):
            file.seek(0)
        self.file.truncate()

    async def _status(self) -> int:
        assert self.process.stdout
        memory, seconds = self.settings.predict_memory, self.settings.predict_seconds
        deadline, loop, spoke = time.monotonic() + seconds, asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(self.process.stdout, spoke.set)
        try:
            while True:
                with suppress(TimeoutError):
                    await asyncio.wait_for(spoke.wait(), CHECK_SECONDS)
                    status = self.process.stdout.read(1)
                    return status[0] if status else await to_thread.run_sync(self.process.wait) or answers.FAILED
                if self.size() > memory:
                    raise _past(f"the limit of {memory.human_readable()} of memory (WHYFIT_PREDICT_MEMORY)")
                if time.monotonic() > deadline:
                    raise _past(f"the limit of {seconds:g} s (WHYFIT_PREDICT_SECONDS)")
        finally:
            loop.remove_reader(self.process.stdout)


def _check(status: int, reply: IO[bytes]) -> None:
    if status == answers.REFUSED:
        code, message = from_json(reply.read())
        raise TooLargeError(message) if code == TooLargeError.code else answers.RefusedError(code, message)
    if status == -signal.SIGKILL:
        raise _past("the machine's memory")
    if status in (errno.ENOSPC, errno.EDQUOT, errno.ENOENT):
        raise OSError(status, os.strerror(status))
    if status:
        raise RuntimeError(f"`whyfit answer` gave the status {status}")


def _past(limit: str) -> TooLargeError:
    return TooLargeError(f"The answer passed {limit}. Send fewer rows, or download the model for whyfit.load.")
