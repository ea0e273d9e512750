"""Keeps the worker of `whyfit serve` alive for as long as the API is."""

import logging
import os
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from workers.process import spawn

CHECK_SECONDS = 1
PATIENCE_SECONDS = 5

log = logging.getLogger(__name__)


@contextmanager
def supervised_worker() -> Iterator[None]:
    stopping = threading.Event()
    thread = threading.Thread(target=_supervise, args=[stopping])
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join()


def _supervise(stopping: threading.Event) -> None:
    while not stopping.is_set():
        with spawn("worker --attached", os.environ) as process:
            while process.poll() is None and not stopping.wait(CHECK_SECONDS):
                pass
            if process.returncode is not None:
                log.warning("The worker exited with status %s. Starting another.", process.returncode)
            process.terminate()
            try:
                process.wait(PATIENCE_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
