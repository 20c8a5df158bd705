"""SQLAlchemy engines, set up so that a commit is on disk and writers wait their turn."""

import hashlib
import sqlite3
import time
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select
from sqlalchemy.exc import ArgumentError

from pilothouse.core.errors import Misconfigured
from pilothouse.core.forking import ForkSafePool
from pilothouse.core.settings import Settings

WAIT_SECONDS = 30
POSTGRES_OPTIONS = {
    "connect_timeout": 10,
    "fallback_application_name": "pilothouse",  # The watchdog ends no session of another name.
    # A server that vanishes closes no connection, and by default the system takes two hours to notice.
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 4,
    "tcp_user_timeout": 30_000,
}


def database_url(settings: Settings) -> URL:
    if settings.database_url is None:
        return URL.create("sqlite", database=str(settings.data_dir / "pilothouse.db"))
    try:
        url = make_url(settings.database_url)
    except (ArgumentError, ValueError):
        url = URL.create("unreadable")
    if url.get_backend_name() in ("postgres", "postgresql") and "@" not in (url.host or ""):
        return url.set(drivername="postgresql+psycopg")
    if url.get_backend_name() == "sqlite" and url.database and url.database != ":memory:":
        return URL.create("sqlite", database=str(Path(url.database).expanduser().resolve()))
    # The URL is not repeated, since it may hold a password.
    raise Misconfigured(
        "database_url must be postgresql://USER:PASSWORD@HOST/NAME, with the password percent-encoded, "
        "or sqlite:///PATH."
    )


def sqlite_engine(path: Path, *, read_only: bool = False) -> Engine:
    """A pool of readers, or one writer that takes the file's lock as its transaction begins."""
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": WAIT_SECONDS, "isolation_level": None},
        poolclass=ForkSafePool,
        pool_size=4 if read_only else 1,
        max_overflow=-1 if read_only else 0,
        pool_timeout=WAIT_SECONDS,
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        if not connection.execute("PRAGMA page_count").fetchone()[0]:
            connection.execute("PRAGMA auto_vacuum=INCREMENTAL")  # Only an empty file takes it.
        connection.execute("PRAGMA secure_delete=FAST").close()
        enable_wal(connection)
        connection.executescript(f"PRAGMA synchronous=FULL; PRAGMA foreign_keys=ON; PRAGMA query_only={read_only}")

    @event.listens_for(engine, "begin")
    def begin(connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN" if read_only else "BEGIN IMMEDIATE")

    return engine


def enable_wal(connection: sqlite3.Connection) -> None:
    """Changing the journal mode ignores the busy timeout, so processes that start together must retry."""
    deadline = time.monotonic() + WAIT_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode=WAL").close()
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)


def postgres_engine(url: URL, *, autocommit: bool = False) -> Engine:
    return create_engine(
        url,
        connect_args={name: value for name, value in POSTGRES_OPTIONS.items() if name not in url.query},
        poolclass=ForkSafePool,
        pool_size=5,
        max_overflow=15,
        pool_timeout=WAIT_SECONDS,
        pool_pre_ping=True,
        isolation_level="AUTOCOMMIT" if autocommit else None,
        hide_parameters=True,
    )


def take_turn(connection: Connection, name: str) -> None:
    """Waits until no other transaction holds `name`, and holds it to the end of this one.

    A SQLite writer is alone already.
    """
    if connection.dialect.name == "postgresql":
        digest = hashlib.blake2b(f"pilothouse:{name}".encode(), digest_size=8).digest()
        connection.execute(select(func.pg_advisory_xact_lock(int.from_bytes(digest, signed=True))))
