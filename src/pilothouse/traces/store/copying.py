"""For copying the store. Its rows are the same on both databases, and the search index is made again from them."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection

from pilothouse.traces.store.chunks import stored_documents
from pilothouse.traces.store.index import Document
from pilothouse.traces.store.index_postgres import PostgresIndex
from pilothouse.traces.store.index_sqlite import SqliteIndex
from pilothouse.traces.store.sql import PLAIN_PLANS, Connections, Sql

DERIVED_TABLES = ("pilothouse_trace_outbox", "pilothouse_trace_words")
_TRACES_AT_ONCE = 250


@contextmanager
def bulk_load(path: Path) -> Iterator[Connection]:
    """Into a new SQLite file that is thrown away if anything fails, and so needs no log."""
    with closing(Connections(path)) as store, store.writer.connect() as connection:
        driver: Any = connection.connection.driver_connection
        driver.executescript("PRAGMA journal_mode=OFF; PRAGMA temp_store=FILE")
        with connection.begin():
            yield connection
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def index_on_sqlite(path: Path, index_path: Path) -> None:
    with closing(Connections(path)) as store, closing(SqliteIndex(store, index_path)) as index, store.read() as reader:
        for documents in _all_documents(reader):
            with index.following(), store.write() as sql:
                index.change(sql, added=documents)
        index.reclaim_space()


def index_on_postgres(url: URL, cursor: Any) -> None:
    """In the cursor's transaction."""
    with closing(Connections(url)) as store, closing(PostgresIndex(store)) as index, Sql(cursor, False) as sql:
        sql.run(PLAIN_PLANS)
        for documents in _all_documents(sql):
            index.change(sql, added=documents)


def _all_documents(sql: Sql) -> Iterator[list[Document]]:
    select, last = "SELECT key FROM {}summaries WHERE key > ? ORDER BY key LIMIT ?", -1
    while keys := [key for (key,) in sql.rows(select, last, _TRACES_AT_ONCE)]:
        yield stored_documents(sql, keys)
        last = keys[-1]
