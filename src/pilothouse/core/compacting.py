"""Gives the space of deleted rows back to the file system, on either database.

Every function here goes on beside the console's work, but for `rewrite`, which holds up what uses the same tables.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from sqlalchemy import Engine
from sqlalchemy.exc import OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout

from pilothouse.core.engines import WAIT_SECONDS
from pilothouse.core.errors import Overloaded

CONSOLE_TABLES, TRACE_TABLES = "^pilothouse_(?!trace_)", "^pilothouse_trace_"
# Rewriting this much takes a second or two.
BRIEF_REWRITE_BYTES = 64 * 10**6

_PAGES_PER_STEP = 1024
_LOCK_WAIT_MS = 1000
_SAMPLED_PAGES, _PAGE_BYTES, _ROW_HEADER_BYTES = 2000, 8192, 32
# Below this, the next rows will fill the room soon enough.
_SPARSE_FACTOR, _SPARSE_BYTES = 2.5, 200_000
_TABLES = """
    SELECT oid::regclass::text, pg_relation_size(oid), pg_table_size(oid), pg_total_relation_size(oid),
        (SELECT array_agg(quote_ident(attname) ORDER BY attnum) FROM pg_attribute
            WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped),
        (SELECT quote_ident(attname) FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]
            WHERE indrelid = c.oid AND indisprimary)
    FROM pg_class c WHERE relkind = 'r' AND relname ~ %s AND pg_table_is_visible(oid)
"""
_UNFINISHED_INDEXES = """SELECT indexrelid::regclass::text FROM pg_index
    WHERE indrelid = %s::regclass AND NOT indisvalid AND indexrelid::regclass::text ~ '_cc(new|old)[0-9]*$'"""


class Table(NamedTuple):
    """One of PostgreSQL's."""

    name: str
    heap_bytes: int
    # With its long values, and then with its indexes too.
    row_bytes: int
    total_bytes: int
    columns: list[str]
    key: str


def bytes_on_disk(engine: Engine, tables: str) -> int:
    with _connected(engine) as connection:
        if engine.dialect.name != "sqlite":
            return sum(table.total_bytes for table in _tables(connection, tables))
        return _pragma(connection, "page_count") * _pragma(connection, "page_size")


def shrink(engine: Engine) -> bool:
    """Cuts a SQLite file's free pages off, a slice at a time. False if a long read kept its log from being emptied."""
    while True:
        with _connected(engine) as connection:
            connection.executescript(f"PRAGMA incremental_vacuum({_PAGES_PER_STEP})")
            if not (_pragma(connection, "auto_vacuum") and _pragma(connection, "freelist_count")):
                return _empty_log(connection)
            _pragma(connection, "wal_checkpoint(PASSIVE)")


def sparse_tables(engine: Engine, tables: str) -> list[tuple[Table, int]]:
    """Makes the room of PostgreSQL's dead rows reusable. Gives the tables that are mostly room, and what each holds."""
    with _connected(engine) as connection:
        for table in _tables(connection, tables):
            if table.total_bytes > _SPARSE_BYTES:
                connection.execute(f"VACUUM (SKIP_LOCKED) {table.name}")
        large = [table for table in _tables(connection, tables) if table.total_bytes > _SPARSE_BYTES]
        held = [(table, _live_bytes(connection, table)) for table in large]
    return [(table, live) for table, live in held if _is_sparse(table, live)]


def cut_off(engine: Engine, table: Table) -> None:
    """Frees the empty end of a PostgreSQL table, and builds its indexes anew beside the old ones."""
    with _connected(engine) as connection:
        connection.execute(f"VACUUM {table.name}")
        if not connection.execute("SELECT pg_try_advisory_lock(hashtext(%s))", [table.name]).fetchone()[0]:
            return
        try:
            # A process that died in the middle of this left them.
            for (index,) in connection.execute(_UNFINISHED_INDEXES, [table.name]).fetchall():
                connection.execute(f"DROP INDEX CONCURRENTLY IF EXISTS {index}")
            connection.execute(f"REINDEX TABLE CONCURRENTLY {table.name}")
        finally:
            connection.execute("SELECT pg_advisory_unlock(hashtext(%s))", [table.name])


def rewrite(engine: Engine, tables: str, most_bytes: int | None) -> bool:
    """Copies the rows into new files, so that no byte of a deleted one is left. False if some were too large for it.

    Raises `Overloaded` while a long read, such as a backup, holds on to the old ones.
    """
    if engine.dialect.name == "sqlite":
        return _rewrite_file(engine, most_bytes)
    with _connected(engine) as connection:
        listed = [table for table in _tables(connection, tables) if table.heap_bytes or table.total_bytes > 65_536]
        small = [table for table in listed if most_bytes is None or _live_bytes(connection, table) <= most_bytes]
    for table in small:
        rewrite_table(engine, table)
    return len(small) == len(listed)


def rewrite_table(engine: Engine, table: Table) -> None:
    with _connected(engine) as connection:
        # Whatever else wants the table waits behind a waiting lock.
        connection.execute(f"SET lock_timeout = {_LOCK_WAIT_MS}")
        try:
            connection.execute(f"VACUUM (FULL, ANALYZE) {table.name}")
        finally:
            connection.execute("RESET lock_timeout")


def _rewrite_file(engine: Engine, most_bytes: int | None) -> bool:
    is_emptied = shrink(engine)
    if is_small := most_bytes is None or bytes_on_disk(engine, "") <= most_bytes:
        with _connected(engine) as connection:
            temp_store = _pragma(connection, "temp_store")
            connection.executescript(
                f"PRAGMA auto_vacuum=INCREMENTAL; PRAGMA temp_store=FILE; VACUUM; PRAGMA temp_store={temp_store}"
            )
            is_emptied = _empty_log(connection)
    if not is_emptied:
        raise Overloaded("A long read, such as a backup, is holding the database's log. Try again when it has ended.")
    return is_small


def _empty_log(connection: Any) -> bool:
    """Writers wait while this waits for readers, so it gives up soon."""
    _pragma(connection, f"busy_timeout={_LOCK_WAIT_MS}")
    try:
        return not _pragma(connection, "wal_checkpoint(TRUNCATE)")
    finally:
        _pragma(connection, f"busy_timeout={WAIT_SECONDS * 1000}")


def _pragma(connection: Any, name: str) -> int:
    return int(connection.execute(f"PRAGMA {name}").fetchall()[0][0])


def _tables(connection: Any, pattern: str) -> list[Table]:
    return [Table(*row) for row in connection.execute(_TABLES, [pattern]).fetchall()]


def _live_bytes(connection: Any, table: Table) -> int:
    """From a sample of its pages."""
    percent = min(100, 100 * _SAMPLED_PAGES * _PAGE_BYTES / max(table.heap_bytes, 1))
    width = " + ".join(f"coalesce(pg_column_size({column})::bigint, 0)" for column in table.columns)
    select = f"SELECT sum({_ROW_HEADER_BYTES} + {width}) FROM {table.name} TABLESAMPLE SYSTEM ({percent:f})"
    return int(int(connection.execute(select).fetchone()[0] or 0) * 100 / percent)


def _is_sparse(table: Table, live_bytes: int) -> bool:
    """Indexes can fairly be several times the rows. Vacuuming never shrinks them."""
    fair_bytes = live_bytes * _SPARSE_FACTOR + _SPARSE_BYTES
    return table.row_bytes > fair_bytes or table.total_bytes > 5 * fair_bytes


@contextmanager
def _connected(engine: Engine) -> Iterator[Any]:
    """The driver's own connection, outside any transaction."""
    try:
        with engine.connect() as connection:
            if engine.dialect.name != "sqlite":
                connection.execution_options(isolation_level="AUTOCOMMIT")
            yield connection.connection.driver_connection
    except (engine.dialect.loaded_dbapi.OperationalError, OperationalError, PoolTimeout) as error:
        raise Overloaded("The database is busy, full or out of reach. Try again shortly.") from error
