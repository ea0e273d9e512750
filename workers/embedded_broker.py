"""kombu's SQLAlchemy transport on a SQLite file, made cheap enough to poll often."""

import sqlite3
import time
from functools import cached_property
from queue import Empty
from typing import Any

from kombu.transport import sqlalchemy
from kombu.utils.json import dumps, loads
from sqlalchemy import make_url


class Channel(sqlalchemy.Channel):  # type: ignore[misc]
    """The stock channel takes the write lock and builds two ORM queries to find the queue empty, and keeps delivered
    messages for ever. Here an empty queue costs one read, and a delivered message is gone."""

    @cached_property
    def _database(self) -> sqlite3.Connection:
        self._open()
        path = make_url(self.connection.client.hostname).database
        assert path is not None
        database = sqlite3.connect(path, timeout=10, isolation_level=None, check_same_thread=False)
        # A message lost to a power cut is sent again by the sweep, so commits need not wait for the disk.
        database.execute("PRAGMA synchronous = NORMAL")
        return database

    def _put(self, queue: str, payload: Any, **kwargs: Any) -> None:
        self._database.execute(
            "INSERT INTO kombu_message (visible, version, payload, queue_id) "
            "SELECT 1, 1, ?, id FROM kombu_queue WHERE name = ?",
            (dumps(payload), queue),
        )

    def _get(self, queue: str) -> Any:
        oldest = "SELECT min(m.id) FROM kombu_message m JOIN kombu_queue q ON q.id = queue_id WHERE name = ?"
        if self._database.execute(oldest, (queue,)).fetchall() != [(None,)]:
            taking = f"DELETE FROM kombu_message WHERE id = ({oldest}) RETURNING payload"
            for (payload,) in self._database.execute(taking, (queue,)).fetchall():
                self.connection.delivered_at = time.monotonic()
                return loads(payload)
        raise Empty


class Transport(sqlalchemy.Transport):  # type: ignore[misc]
    Channel = Channel
    delivered_at = 0.0

    @property
    def polling_interval(self) -> float:
        """Runs come in bursts, so it is short after one and grows with the quiet."""
        return min(0.001 + (time.monotonic() - self.delivered_at) / 1000, 0.008)

    def drain_events(self, connection: Any, timeout: float | None = None) -> None:
        """Celery notices that it should stop only between calls."""
        super().drain_events(connection, min(timeout or 0.2, 0.2))
