"""A database as it stands at one moment, a few rows at a time."""

import json
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import JSON, URL, Boolean, Column, Connection, Date, DateTime, Table, text

from pilothouse.core.database import now
from pilothouse.core.errors import NotFound
from pilothouse.core.revisions import CONSOLE, TRACES, refuse_newer_files, trace_file
from pilothouse.core.version import __version__
from pilothouse.upkeep.backup.archive import Header, Revisions, Rows
from pilothouse.upkeep.backup.connecting import driver_of, on_postgres, on_sqlite, sqlite_file
from pilothouse.upkeep.backup.tables import quoted, tables_at

_BATCH_BYTES = 1 << 20
_AS_ON_SQLITE = {
    JSON: "{}::text",
    Boolean: "{}::integer",
    DateTime: "to_char({}, 'YYYY-MM-DD HH24:MI:SS.US')",
    Date: "to_char({}, 'YYYY-MM-DD')",
}


@dataclass(frozen=True)
class Snapshot:
    header: Header
    console: Connection
    traces: Connection

    def rows(self) -> Iterator[Rows]:
        for table in tables_at(CONSOLE, self.header.revisions.console).values():
            yield from _batches(self.console, table)
        for table in tables_at(TRACES, self.header.revisions.traces).values():
            yield from _batches(self.traces, table)


@contextmanager
def snapshot(url: URL, *, stopped: bool = False) -> Iterator[Snapshot]:
    """It migrates nothing, so a new release can back up what the old one serves. `stopped` is for SQLite."""
    began_at, main = now(), sqlite_file(url)
    missing = NotFound(f"There is no console at {main or 'this database URL'}. Check --data-dir and --database-url.")
    if main and not main.exists():
        raise missing
    with ExitStack() as stack:
        if main:
            refuse_newer_files(url)
        console = stack.enter_context(on_sqlite(main, alone=stopped) if main else on_postgres(url, as_snapshot=True))
        revision = CONSOLE.revision_in(console)
        key = console.execute(text("SELECT salt, proof FROM pilothouse_vault_keys")).first() if revision else None
        if revision is None or key is None:
            raise missing
        # Second, because a run's trace is stored before the run is marked as over.
        traces = stack.enter_context(on_sqlite(trace_file(main))) if main and trace_file(main).exists() else console
        revisions = Revisions(revision, TRACES.revision_in(traces))
        yield Snapshot(Header(__version__, began_at, revisions, key.salt, key.proof), console, traces)


def _batches(connection: Connection, table: Table) -> Iterator[Rows]:
    batch, size = Rows(str(table.name), [str(column.name) for column in table.c], []), 0
    for row in _sqlite_rows(connection, table) if connection.dialect.name == "sqlite" else _pg_rows(connection, table):
        batch.rows.append(row)
        size += sum([len(value) if type(value) in (str, bytes) else 8 for value in row])
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = Rows(batch.table, batch.columns, []), 0
    if batch.rows:
        yield batch


def _sqlite_rows(connection: Connection, table: Table) -> Iterator[tuple[Any, ...]]:
    names = ", ".join(map(quoted, table.c.keys()))
    documents = [place for place, column in enumerate(table.c) if isinstance(column.type, JSON)]
    for row in driver_of(connection).execute(f"SELECT {names} FROM {quoted(table.name)}"):
        # SQLite stores a document that is a bare number as a number.
        if numbers := [place for place in documents if type(row[place]) in (int, float)]:
            yield tuple(json.dumps(value) if place in numbers else value for place, value in enumerate(row))
        else:
            yield row


def _pg_rows(connection: Connection, table: Table) -> Iterator[tuple[Any, ...]]:
    select = f"SELECT {', '.join(map(_portable, table.c))} FROM {quoted(table.name)}"
    with closing(driver_of(connection).cursor().stream(select, binary=True)) as rows:
        yield from rows


def _portable(column: Column[Any]) -> str:
    form = next((form for kind, form in _AS_ON_SQLITE.items() if isinstance(column.type, kind)), "{}")
    return form.format(quoted(column.name))
