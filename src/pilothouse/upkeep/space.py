"""Giving back the space of what was deleted, in the console's tables and the trace store together."""

from pilothouse.core import compacting
from pilothouse.core.compacting import BRIEF_REWRITE_BYTES, CONSOLE_TABLES
from pilothouse.core.database import Database
from pilothouse.traces.store.interface import TraceStore


def give_back(database: Database) -> None:
    """The console's own tables. Ingest writes to none of them."""
    if database.is_sqlite:
        compacting.shrink(database.engine)
        return
    # Foreign keys point at these rows, so they cannot be moved one by one as the trace store's are.
    for table, live_bytes in compacting.sparse_tables(database.engine, CONSOLE_TABLES):
        if live_bytes <= BRIEF_REWRITE_BYTES:
            compacting.rewrite_table(database.engine, table)


def rewrite_files(database: Database, store: TraceStore, most_bytes: int | None) -> bool:
    """False if some files held more than this, and were left."""
    return all([store.rewrite(most_bytes), compacting.rewrite(database.engine, CONSOLE_TABLES, most_bytes)])


def bytes_on_disk(database: Database, store: TraceStore) -> int:
    return store.bytes_on_disk() + compacting.bytes_on_disk(database.engine, CONSOLE_TABLES)
