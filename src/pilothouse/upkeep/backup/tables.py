"""Which tables are ours: those that our revisions make. So none is forgotten, and none of a host's is taken."""

from functools import cache

from sqlalchemy import MetaData, StaticPool, Table, create_engine

from pilothouse.core.migrate import Schema
from pilothouse.core.revisions import CONSOLE
from pilothouse.traces.store.copying import DERIVED_TABLES


@cache
def tables_at(schema: Schema, revision: str | None) -> dict[str, Table]:
    """Each after those that it refers to, with SQLite's types."""
    if revision is None:
        return {}
    engine, found = create_engine("sqlite://", poolclass=StaticPool), MetaData()
    with engine.begin() as connection:
        schema.upgrade(connection, revision)
        found.reflect(connection)
    engine.dispose()
    return {each.name: each for each in found.sorted_tables if each.name not in {schema.version_table, *DERIVED_TABLES}}


def sealed_columns() -> list[tuple[Table, str]]:
    tables = tables_at(CONSOLE, CONSOLE.head).values()
    return [(table, column.name) for table in tables for column in table.c if column.name.startswith("sealed")]


def quoted(name: str) -> str:
    """Only for the names that `tables_at` gives."""
    return f'"{name}"'
