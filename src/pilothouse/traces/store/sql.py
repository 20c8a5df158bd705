"""Plain SQL on pooled connections. An ORM object for each row would cost more than the rest of ingest."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
from sqlalchemy import URL, Engine, event
from sqlalchemy.exc import OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeout
from sqlalchemy.pool import PoolProxiedConnection

from pilothouse.core.engines import WAIT_SECONDS, postgres_engine, sqlite_engine
from pilothouse.core.outages import DiskFull, Outage, is_disk_full

Row = tuple[Any, ...]

# Every statement here is written for an index and nested loops. Left to its statistics, which know nothing of a new
# tenant or a table that has just been filled, PostgreSQL would now and then read a whole table instead.
_SHUNNED = ("enable_seqscan", "enable_sort", "enable_hashjoin", "enable_mergejoin", "jit")
PLAIN_PLANS = "".join(f"SET LOCAL {name} = off;" for name in _SHUNNED) + "SET LOCAL max_parallel_workers_per_gather = 0"
_POSTGRES_TURN = f"SET LOCAL lock_timeout = '{WAIT_SECONDS}s'; SELECT pg_advisory_xact_lock({0x70685F7472616365})"
# Small enough that the log adds little to the store's size, large enough for a few batches between checkpoints.
_WAL_PAGES = 400
_SQLITE_MAX_PARAMETERS = 32_000


class Sql:
    """One transaction. Statements take `?` parameters, and `{}` stands for the prefix of our tables."""

    def __init__(self, cursor: Any, is_sqlite: bool) -> None:
        self._cursor = cursor
        self.is_sqlite = is_sqlite
        self._copying = ExitStack()

    def __enter__(self) -> "Sql":
        return self

    def __exit__(self, *raised: Any) -> None:
        self._copying.__exit__(*raised)

    def run(self, statement: str, *parameters: Any) -> int:
        """Gives the number of rows changed."""
        return int(self._execute(statement, parameters).rowcount)

    def rows(self, statement: str, *parameters: Any) -> list[Row]:
        rows: list[Row] = self._execute(statement, parameters).fetchall()
        return rows

    def value(self, statement: str, *parameters: Any) -> Any:
        rows = self.rows(statement, *parameters)
        return rows[0][0] if rows else None

    def gather(self, select: str, *parameters: Any) -> str:
        """A JSON list of the column `item`, whose values must be JSON.

        Python's SQLite driver gives up the GIL for each row, and beside a busy thread must wait each time to get it
        back. One row waits once.
        """
        joined = "group_concat(item, ',')" if self.is_sqlite else "string_agg(item::text, ',')"
        return f"[{self.value(f'SELECT {joined} FROM ({select}) AS items', *parameters) or ''}]"

    def concatenated(self, select: str, *parameters: Any) -> bytes:
        """The bytes of the column `item` end to end, in one row for the same reason."""
        if self.is_sqlite:
            return bytes.fromhex(self.value(f"SELECT group_concat(hex(item), '') FROM ({select})", *parameters) or "")
        return self.value(f"SELECT string_agg(item, '') FROM ({select}) AS items", *parameters) or b""

    def insert(self, target: str, rows: Sequence[Row]) -> None:
        if self.is_sqlite:
            self._insert_values(target, rows)
        elif rows:
            self.copy(target, rows)

    def upsert(self, table: str, columns: Sequence[str], rows: Sequence[Row], conflict: str) -> None:
        """For text and numbers. `conflict` calls the stored row `old`."""
        target = f"{table} AS old ({', '.join(columns)})"
        if self.is_sqlite:
            self._insert_values(target, rows, conflict)
        else:
            given = msgspec.json.encode([dict(zip(columns, row, strict=True)) for row in rows]).decode()
            select = f"SELECT {', '.join(columns)} FROM json_populate_recordset(NULL::{table}, ?)"
            self.run(f"INSERT INTO {target} {select} {conflict}", given)

    def copy(self, target: str, rows: Iterable[Row]) -> None:
        """On PostgreSQL. It stores the rows while the caller goes on, and the next statement waits for the outcome."""
        self._copying.close()
        copy = self._copying.enter_context(self._cursor.copy(_translated(f"COPY {target} FROM STDIN", False)))
        for row in rows:
            copy.write_row(row)

    def among(self, column: str) -> str:
        """A condition whose one parameter is a list."""
        return f"{column} IN (SELECT value FROM json_each(?))" if self.is_sqlite else f"{column} = ANY(?)"

    def among_selected(self, column: str, select: str) -> str:
        """A condition that runs the select once, and then looks each value up."""
        return f"{column} IN ({select})" if self.is_sqlite else f"{column} = ANY(ARRAY({select}))"

    def given(self, **columns: str) -> str:
        """A table called `given` with columns of these types. Its one parameter is the JSON of a list of objects."""
        if self.is_sqlite:
            fields = ", ".join(f"json_extract(value, '$.{name}') AS {name}" for name in columns)
            return f"(SELECT {fields} FROM json_each(?)) AS given"
        return f"json_to_recordset(?::json) AS given ({', '.join(map(' '.join, columns.items()))})"

    def contains(self, column: str) -> str:
        return f"{'instr' if self.is_sqlite else 'strpos'}({column}, ?) > 0"

    def _insert_values(self, target: str, rows: Sequence[Row], conflict: str = "") -> None:
        """Few statement sizes, so that each is compiled once, and few statements, so that the GIL is rarely lost."""
        done = 0
        while done < len(rows):
            width = len(rows[0])
            count = 1 << min(len(rows) - done, 256, _SQLITE_MAX_PARAMETERS // width).bit_length() - 1
            values = [value for row in rows[done : done + count] for value in row]
            places = ",".join([f"({','.join('?' * width)})"] * count)
            self.run(f"INSERT INTO {target} VALUES {places} {conflict}", *values)
            done += count

    def _execute(self, statement: str, parameters: Row) -> Any:
        if not self.is_sqlite:
            self._copying.close()
            # A prepared statement would keep the plan that it got while the table was empty.
            return self._cursor.execute(_translated(statement, False), parameters, prepare=False)
        if list in map(type, parameters):
            parameters = tuple(msgspec.json.encode(p).decode() if type(p) is list else p for p in parameters)
        return self._cursor.execute(_translated(statement, True), parameters)


class _PostgresReads(Sql):
    """Each statement is a transaction that carries its own settings, and so costs one round trip."""

    def __init__(self, connection: Any) -> None:
        from psycopg import ClientCursor

        super().__init__(ClientCursor(connection), is_sqlite=False)

    def _execute(self, statement: str, parameters: Row) -> Any:
        cursor = super()._execute(f"{PLAIN_PLANS}; {statement}", parameters)
        while cursor.nextset():
            pass
        return cursor


@lru_cache(maxsize=512)
def _translated(statement: str, is_sqlite: bool) -> str:
    statement = statement.replace("{}", "pilothouse_trace_")
    return statement if is_sqlite else statement.replace("%", "%%").replace("?", "%s")


class Connections:
    """One writer at a time, across processes too, so that changes commit in the order of their versions."""

    def __init__(self, location: Path | URL) -> None:
        self.is_sqlite = isinstance(location, Path)
        if isinstance(location, Path):
            self.writer, self._reader = sqlite_engine(location), sqlite_engine(location, read_only=True)
            event.listen(self.writer, "connect", _configure_writer)
        else:
            # The store begins its transactions by hand, so that their settings need no round trip of their own.
            self._reader = postgres_engine(location, autocommit=True)
            self.writer = self._reader.execution_options(isolation_level="READ COMMITTED")

    @contextmanager
    def read(self) -> Iterator[Sql]:
        """Each statement sees what is committed when it starts."""
        with self._transaction(self._reader, None) as sql:
            yield sql

    @contextmanager
    def snapshot(self) -> Iterator[Sql]:
        """All statements see the same moment."""
        begin = "BEGIN" if self.is_sqlite else f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {PLAIN_PLANS}"
        with self._transaction(self._reader, begin) as sql:
            yield sql

    @contextmanager
    def write(self) -> Iterator[Sql]:
        begin = "BEGIN IMMEDIATE" if self.is_sqlite else f"BEGIN; {PLAIN_PLANS}; {_POSTGRES_TURN}"
        with self._transaction(self.writer, begin) as sql:
            yield sql

    def checkpoint(self) -> None:
        """Moves SQLite's log into its file, and holds up no writer."""
        with self.read() as sql:
            sql.rows("PRAGMA wal_checkpoint(PASSIVE)")

    def close(self) -> None:
        self.writer.dispose()
        self._reader.dispose()

    @contextmanager
    def _transaction(self, engine: Engine, begin: str | None) -> Iterator[Sql]:
        unavailable = (engine.dialect.loaded_dbapi.OperationalError, OperationalError, PoolTimeout)
        try:
            connection = engine.raw_connection()
            try:
                with self._sql_on(connection, begin) as sql:
                    if begin:
                        sql.run(begin)
                    yield sql
                connection.commit()
            finally:
                connection.close()
        except unavailable as error:
            if is_disk_full(error):
                raise DiskFull from error
            raise Outage("The trace store is busy or out of reach. Try again shortly.") from error

    def _sql_on(self, connection: PoolProxiedConnection, begin: str | None) -> Sql:
        if begin or self.is_sqlite:
            return Sql(connection.cursor(), self.is_sqlite)
        return _PostgresReads(connection.driver_connection)


def _configure_writer(connection: sqlite3.Connection, _: object) -> None:
    connection.executescript(
        f"PRAGMA wal_autocheckpoint={_WAL_PAGES}; PRAGMA journal_size_limit={_WAL_PAGES * 4096};"
        "PRAGMA cache_size=-16000; PRAGMA temp_store=MEMORY"
    )
