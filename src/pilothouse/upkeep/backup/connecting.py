"""The long transactions in which a whole database is read or filled."""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, event
from sqlalchemy.exc import DBAPIError

from pilothouse.core.engines import postgres_engine, sqlite_engine
from pilothouse.core.errors import Conflict, Overloaded, PilothouseError

# The name keeps the servers' watchdog from taking the session for one of theirs that has frozen.
_UNHURRIED = """SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0;
    SET LOCAL TIME ZONE 'UTC'; SET LOCAL application_name = 'pilothouse upkeep'"""


def sqlite_file(url: URL) -> Path | None:
    return Path(str(url.database)) if url.get_backend_name() == "sqlite" else None


def driver_of(connection: Connection) -> Any:
    return connection.connection.driver_connection


@contextmanager
def on_postgres(url: URL, *, as_snapshot: bool = False) -> Iterator[Connection]:
    engine = postgres_engine(url)
    with ExitStack() as stack:
        stack.callback(engine.dispose)
        connection = stack.enter_context(engine.begin())
        if as_snapshot:
            connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        connection.exec_driver_sql(_UNHURRIED)
        yield connection


@contextmanager
def on_sqlite(path: Path, *, alone: bool = False) -> Iterator[Connection]:
    """A snapshot, or `alone` a write that keeps all others out, and is refused while any of them has the file open."""
    engine = sqlite_engine(path, read_only=not alone)
    if alone:
        event.listen(engine, "connect", _keep_others_out)
    with ExitStack() as stack:
        stack.callback(engine.dispose)
        try:
            connection = stack.enter_context(engine.begin())
        except DBAPIError as error:
            if getattr(error.orig, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise Conflict(f"{path} is in use. Stop the console that runs on it first.") from None
            raise
        yield connection


def _keep_others_out(connection: sqlite3.Connection, _: object) -> None:
    # Having read first, it takes the lock with its first write, and not a file that it shares for its own.
    connection.executescript("SELECT 1 FROM sqlite_master; PRAGMA busy_timeout=500; PRAGMA locking_mode=EXCLUSIVE")


@contextmanager
def explained(outcome: str) -> Iterator[None]:
    """Turns a failure of a disk, a database or a bucket into one sentence."""
    import psycopg

    try:
        yield
    except (OSError, sqlite3.Error, psycopg.Error, DBAPIError, Overloaded) as error:
        cause = error.__cause__ if isinstance(error, Overloaded) and error.__cause__ else error
        # Further lines may quote a row.
        reason = str(getattr(cause, "orig", cause)).strip().partition("\n")[0]
        raise PilothouseError(f"{outcome}: {reason.rstrip('.')}.") from None
