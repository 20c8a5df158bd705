"""Fills an empty database, all or nothing: the console's one transaction decides."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain, groupby

from sqlalchemy import URL, Connection, Integer, Table, inspect, text

from pilothouse.core.engines import take_turn
from pilothouse.core.errors import Conflict
from pilothouse.core.migrate import Schema
from pilothouse.core.models import Job
from pilothouse.core.revisions import CONSOLE, TRACES, refuse_newer_files, trace_file
from pilothouse.core.sqlite_planner import set_fixed_statistics
from pilothouse.traces.store.copying import DERIVED_TABLES, index_on_postgres
from pilothouse.upkeep.backup.archive import Damaged, Revisions, Rows
from pilothouse.upkeep.backup.connecting import driver_of, on_postgres, on_sqlite, sqlite_file
from pilothouse.upkeep.backup.staging import StagedStore, staged_store, was_interrupted
from pilothouse.upkeep.backup.tables import quoted, tables_at

# Importing an app with a console in it makes the tables and a row in this one.
_KEY_TABLE = "pilothouse_vault_keys"


@dataclass(frozen=True)
class Target:
    url: URL
    revisions: Revisions
    console: Connection
    staged: StagedStore | None

    def fill(self, batches: Iterable[Rows]) -> None:
        """Makes the tables as they were, loads the rows, and then migrates them as an upgrade would."""
        traces = self.staged.connection if self.staged else self.console
        parts = [(CONSOLE, self.revisions.console, self.console), (TRACES, self.revisions.traces, traces)]
        places: dict[str, tuple[Connection, Table]] = {}
        for schema, revision, connection in parts:
            if revision:
                schema.upgrade(connection, revision)
            places |= {name: (connection, table) for name, table in tables_at(schema, revision).items()}
        for connection, table in places.values():
            connection.exec_driver_sql(f"DELETE FROM {quoted(table.name)}")  # What a revision began it with.
        with ExitStack() as stack:
            if not self.staged:
                stack.enter_context(_indexed_afterwards(self.console, list(places)))
            for name, group in groupby(batches, lambda batch: batch.table):
                if name not in places:
                    raise Damaged("it has rows for a table that is not ours")
                _insert(*places[name], group)
        for schema, _, connection in parts:
            schema.upgrade(connection)
        if self.staged:
            set_fixed_statistics(self.console)
            self.staged.finish()
        else:
            with _indexed_afterwards(self.console, list(DERIVED_TABLES)):
                index_on_postgres(self.url, driver_of(self.console).cursor())
            for schema in (CONSOLE, TRACES):
                self.console.exec_driver_sql(f"ANALYZE {', '.join(_present(self.console, schema, schema.head))}")


@contextmanager
def empty_database(url: URL, revisions: Revisions) -> Iterator[Target]:
    """Commits as the block ends. A host's own tables may be there, and stay as they are."""
    if (main := sqlite_file(url)) is None:
        with on_postgres(url) as console:
            for schema in (CONSOLE, TRACES):
                take_turn(console, schema.version_table)  # A server that starts now waits.
                _drop_if_unused(console, schema)
            yield Target(url, revisions, console, None)
        return
    refuse_newer_files(url)
    is_new, staged = not main.exists(), None
    try:
        with on_sqlite(main, alone=True) as console:
            _drop_if_unused(console, CONSOLE)
            if trace_file(main).exists() and not was_interrupted(main):
                with on_sqlite(trace_file(main)) as traces:
                    _require_unused(traces, TRACES)
            console.exec_driver_sql("PRAGMA defer_foreign_keys=ON")
            with staged_store(main) as staged:
                yield Target(url, revisions, console, staged)
                staged.put_in_place()
                console.commit()
    finally:
        if is_new and staged and not staged.is_placed:
            main.unlink()


def _present(connection: Connection, schema: Schema, revision: str | None) -> list[str]:
    names = [*tables_at(schema, revision), *(DERIVED_TABLES if revision and schema is TRACES else ())]
    existing = set(inspect(connection).get_table_names())
    return [name for name in names if name in existing]


def _require_unused(connection: Connection, schema: Schema) -> list[str]:
    names = _present(connection, schema, schema.revision_in(connection))
    for name in set(names) - {_KEY_TABLE, Job.__tablename__, *DERIVED_TABLES}:
        if connection.scalar(text(f"SELECT 1 FROM {quoted(name)} LIMIT 1")):
            raise Conflict(
                "This database already holds a console's data, and was left as it is. "
                "Choose a new data folder or an empty database."
            )
    return names


def _drop_if_unused(connection: Connection, schema: Schema) -> None:
    for name in [*reversed(_require_unused(connection, schema)), schema.version_table]:
        connection.exec_driver_sql(f"DROP TABLE IF EXISTS {quoted(name)}")


def _insert(connection: Connection, table: Table, batches: Iterable[Rows]) -> None:
    names = sorted(table.c.keys())
    first = next(batches := iter(batches))
    if sorted(first.columns) != names:
        raise Damaged(f"the columns of {table.name} are not those of its revision")
    target = f"{quoted(table.name)} ({', '.join(map(quoted, first.columns))})"
    rows = chain(first.rows, chain.from_iterable(batch.rows for batch in batches))
    if connection.dialect.name == "sqlite":
        driver_of(connection).executemany(f"INSERT INTO {target} VALUES ({', '.join('?' * len(names))})", rows)
        return
    with driver_of(connection).cursor().copy(f"COPY {target} FROM STDIN") as copy:
        for row in rows:
            copy.write_row(row)
    for column in [each for each in table.primary_key if isinstance(each.type, Integer)]:
        go_on = f"SELECT setval(pg_get_serial_sequence(:table, :column), max({quoted(column.name)})) FROM {table.name}"
        connection.execute(text(go_on), {"table": table.name, "column": column.name})


@contextmanager
def _indexed_afterwards(connection: Connection, tables: list[str]) -> Iterator[None]:
    """PostgreSQL builds an index far faster than it keeps one up."""
    plain = """SELECT indexrelid::regclass::text, pg_get_indexdef(indexrelid) FROM pg_index
        WHERE indrelid IN (SELECT to_regclass(unnest(CAST(:tables AS text[])))) AND NOT indisunique"""
    indexes = connection.execute(text(plain), {"tables": tables}).all()
    for name, _ in indexes:
        driver_of(connection).execute(f"DROP INDEX {name}")
    yield
    for _, definition in indexes:
        driver_of(connection).execute(definition)
