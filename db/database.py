"""Connections, transactions and migrations."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from pydantic_core import from_json, to_json
from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, text
from sqlalchemy.orm import Session, sessionmaker

from db.errors import DiskFullError, UnavailableError

MIGRATION_LOCK = 0x77687966


class Database:
    def __init__(self, url: URL) -> None:
        json = {"json_serializer": lambda value: to_json(value).decode(), "json_deserializer": from_json}
        if url.get_backend_name() == "sqlite":
            pool = {"pool_size": 20, "max_overflow": -1}
            self.engine = reader = _sqlite(
                create_engine(url, hide_parameters=True, connect_args={"timeout": 30}, **pool, **json)
            )
        else:
            from db import postgres

            self.engine = postgres.engine(url, **json)
            # Each statement sees its own moment in any case, so BEGIN and COMMIT would only be two more round trips.
            reader = self.engine.execution_options(isolation_level="AUTOCOMMIT")
        self._writer = self.engine.execution_options(writes=True)
        self._reading = sessionmaker(reader, expire_on_commit=False)
        self._writing = sessionmaker(self._writer, expire_on_commit=False)

    def read(self) -> AbstractContextManager[Session]:
        return _transaction(self._reading)

    def write(self) -> AbstractContextManager[Session]:
        return _transaction(self._writing)

    def migrate(self, revision: str = "head") -> None:
        """Safe to call from several processes at once."""
        config = Config()
        config.set_main_option("script_location", str(Path(__file__).parent / "migrations").replace("%", "%%"))
        with self._writer.begin() as connection:
            if connection.dialect.name == "postgresql":
                driver: Any = connection.connection.driver_connection
                driver.patience = None  # a migration of many rows may take long
                connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": MIGRATION_LOCK})
            config.attributes["connection"] = connection
            command.upgrade(config, revision)


@contextmanager
def _transaction(sessions: sessionmaker[Session]) -> Iterator[Session]:
    try:
        with sessions.begin() as session:
            yield session
    except (exc.DBAPIError, exc.TimeoutError) as error:
        cause = getattr(error, "orig", error)
        is_full = getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        if is_full or getattr(cause, "sqlstate", None) == "53100":
            raise DiskFullError("The database's disk is full, so nothing was changed. Free some room.") from cause
        if isinstance(error, exc.OperationalError | exc.TimeoutError) or error.connection_invalidated:
            raise UnavailableError("The database cannot be reached. Try again.") from cause
        raise


def _sqlite(engine: Engine) -> Engine:
    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.isolation_level = None
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA foreign_keys = ON")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        # A transaction that reads and then writes must take the lock first, or another process's write is lost.
        connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writes") else "BEGIN")

    return engine
