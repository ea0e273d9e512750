"""Connections to PostgreSQL that give up on a server which has stopped answering, and the other way round."""

import time
from typing import Any

import psycopg
from sqlalchemy import URL, Engine, create_engine, event
from sqlalchemy.exc import DisconnectionError

GREETING_SECONDS = 2
"""To connect, or to answer the ping before a transaction. It is the least that libpq allows."""
STATEMENT_SECONDS = 60
ABANDONED_SECONDS = 10
"""A process that freezes in mid-transaction would otherwise keep its run's row locked, and the run with it."""
REST_SECONDS = 2


class Connection(psycopg.Connection[Any]):
    patience: float | None = STATEMENT_SECONDS

    def wait(self, gen: Any, interval: float = 0.1, timeout: float | None = None) -> Any:
        try:
            return super().wait(gen, interval, timeout or self.patience)
        except psycopg.OperationalError as error:
            if error.sqlstate is None:  # not the server's answer, so that may be still to come
                self.close()
            raise


def engine(url: URL, **options: Any) -> Engine:
    made = create_engine(url, hide_parameters=True, pool_size=10, max_overflow=10, pool_timeout=10, **options)
    resting_until = 0.0

    @event.listens_for(made, "do_connect")
    def connect(_dialect: object, _record: object, arguments: Any, keywords: Any) -> Connection:
        nonlocal resting_until
        if time.monotonic() < resting_until:  # or each of many callers would wait out the timeout in turn
            raise psycopg.OperationalError("the server has just failed to answer")
        try:
            connection = Connection.connect(*arguments, **{"connect_timeout": GREETING_SECONDS, **keywords})
        except psycopg.errors.ConnectionTimeout:
            resting_until = time.monotonic() + REST_SECONDS
            raise
        _greet(connection, f"SET idle_in_transaction_session_timeout = '{ABANDONED_SECONDS}s'")
        return connection

    @event.listens_for(made, "checkout")
    def ping(connection: Any, *_: object) -> None:
        try:
            _greet(connection, ";")
        except psycopg.Error as error:
            raise DisconnectionError from error

    return made


def _greet(connection: Connection, statement: Any) -> None:
    connection.patience, connection.autocommit = GREETING_SECONDS, True
    connection.execute(statement, prepare=False)
    connection.patience, connection.autocommit = STATEMENT_SECONDS, False
