"""Connections, transactions and migrations."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from pydantic_core import from_json, to_json
from sqlalchemy import URL, Connection, Engine, create_engine, event, text
from sqlalchemy.orm import Session, sessionmaker

MIGRATION_LOCK = 0x77687966


class Database:
    def __init__(self, url: URL) -> None:
        json = {"json_serializer": lambda value: to_json(value).decode(), "json_deserializer": from_json}
        if url.get_backend_name() == "sqlite":
            self.engine = _sqlite(create_engine(url, connect_args={"timeout": 30}, max_overflow=-1, **json))
        else:
            self.engine = create_engine(url, connect_args={"connect_timeout": 5}, pool_pre_ping=True, **json)
        self._writer = self.engine.execution_options(writes=True)
        self._reading = sessionmaker(self.engine, expire_on_commit=False)
        self._writing = sessionmaker(self._writer, expire_on_commit=False)

    def read(self) -> AbstractContextManager[Session]:
        return self._reading.begin()

    def write(self) -> AbstractContextManager[Session]:
        return self._writing.begin()

    def migrate(self, revision: str = "head") -> None:
        """Safe to call from several processes at once."""
        config = Config()
        config.set_main_option("script_location", str(Path(__file__).parent / "migrations").replace("%", "%%"))
        with self._writer.begin() as connection:
            if connection.dialect.name == "postgresql":
                connection.execute(text("SELECT pg_advisory_xact_lock(:key)"), {"key": MIGRATION_LOCK})
            config.attributes["connection"] = connection
            command.upgrade(config, revision)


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
