"""The worker's handle on its warm child process. Only SIGKILL stops a solver that is deep in C."""

import selectors
import signal
import subprocess
from contextlib import suppress
from typing import Any

from pydantic_core import from_json, to_json

from whyfit.errors import WhyfitError
from workers import tuning
from workers.process import environment_without_secrets, spawn

MOST_STARTS = 3


class Trainer:
    def __init__(self) -> None:
        self._unread = bytearray()
        self._unanswered: bytes | None = None
        self._start()

    def hardware(self) -> dict[str, Any]:
        """What the child found. It alone may load PyTorch. Ask before the first job."""
        for _ in range(MOST_STARTS):
            if (event := self.next_event(None)) and event["event"] == "ready":
                return event["hardware"]
        self.stop()
        raise WhyfitError("The training process cannot start. The messages above say why.")

    def begin(self, job: dict[str, Any]) -> None:
        self._unanswered = to_json(job) + b"\n"
        self._send(self._unanswered)

    def next_event(self, timeout: float | None) -> dict[str, Any] | None:
        """None if nothing comes in time."""
        assert self._process.stdout
        while (end := self._unread.find(b"\n")) < 0:
            if not self._selector.select(timeout):
                return None
            if not (data := self._process.stdout.read(1 << 20)):
                return self._death()
            self._unread += data
        line, self._unread = self._unread[:end], self._unread[end + 1 :]
        if (event := from_json(line))["event"] != "ready":
            self._unanswered = None
        return event

    def restart(self) -> None:
        self.stop()
        self._start()

    def stop(self) -> None:
        self._selector.close()
        with self._process:
            self._process.kill()

    def _start(self) -> None:
        self._process = spawn("trainer", tuning.VARIABLES | environment_without_secrets(), stdout=subprocess.PIPE)
        assert self._process.stdout
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._process.stdout, selectors.EVENT_READ)
        self._unread.clear()

    def _send(self, job: bytes) -> None:
        assert self._process.stdin
        line = memoryview(job)
        with suppress(BrokenPipeError):  # `next_event` finds the death
            while line:
                line = line[self._process.stdin.write(line) :]

    def _death(self) -> dict[str, Any] | None:
        status = self._process.wait()
        self.restart()
        if job := self._unanswered:  # it died while idle, which is no fault of this job
            self._unanswered = None
            self._send(job)
            return None
        how = f"was killed by {signal.Signals(-status).name}" if status < 0 else f"exited with status {status}"
        advice = (
            "It most likely ran out of memory: use fewer rows or features."
            if status == -signal.SIGKILL
            else "See the worker's log."
        )
        return {"event": "failed", "code": "trainer_died", "message": f"The training process {how}. {advice}"}
