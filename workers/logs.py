"""Logs, as a line of JSON each on standard error, which say what request and what run they are about."""

import json
import logging
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

_about: ContextVar[dict[str, str] | None] = ContextVar("about", default=None)


class _Lines(logging.Formatter):
    def __init__(self, secrets: Collection[str]) -> None:
        super().__init__()
        self.secrets = sorted(secrets, key=len, reverse=True)

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": self._hidden(record.getMessage()),
            **(_about.get() or {}),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["exception"] = self._hidden(self.formatException(record.exc_info))
        return json.dumps(line)

    def _hidden(self, text: str) -> str:
        """Our own messages hold no secret, but a library's might."""
        for secret in self.secrets:
            text = text.replace(secret, "***")
        return text


def start(level: str | None = None, secrets: Collection[str] = ()) -> None:
    """With no level named, a terminal gets only warnings. Libraries never tell more than those."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Lines(secrets))
    own = logging.getLevelNamesMapping()[(level or ("warning" if sys.stderr.isatty() else "info")).upper()]
    logging.basicConfig(handlers=[handler], level=max(own, logging.WARNING), force=True)
    logging.captureWarnings(True)
    for package in ("app", "db", "workers"):
        logging.getLogger(package).setLevel(own)


@contextmanager
def about(**ids: str) -> Iterator[None]:
    token = _about.set(ids)
    try:
        yield
    finally:
        _about.reset(token)


def also_about(**ids: str) -> None:
    """Adds to the enclosing `about`, also for the threads that share it."""
    if (known := _about.get()) is not None:
        known.update(ids)
