"""Tells SQLite's planner that a tenant has many rows.

With no statistics it takes any `column = ?` for selective. Every statement has `tenant_id = ?`, so it would walk all of
a tenant's rows in an index that starts with that, where a key or a narrower index finds a few.
"""

from sqlalchemy import Connection

_ROWS = 1_000_000
_NARROWING = 20
_TENANT_FIRST = """
    SELECT tables.name, indexes.name, (SELECT count(*) FROM pragma_index_info(indexes.name))
    FROM sqlite_schema AS tables, pragma_index_list(tables.name) AS indexes, pragma_index_info(indexes.name) AS columns
    WHERE tables.type = 'table' AND tables.name GLOB 'pilothouse_*' AND columns.seqno = 0 AND columns.name = 'tenant_id'
"""


def set_fixed_statistics(connection: Connection) -> None:
    connection.exec_driver_sql("ANALYZE sqlite_schema")  # It makes the table of statistics.
    connection.exec_driver_sql("DELETE FROM sqlite_stat1 WHERE tbl GLOB 'pilothouse_*'")
    for table, index, width in connection.exec_driver_sql(_TENANT_FIRST).all():
        rows_for_each_prefix = [_ROWS // 2, *[_ROWS // _NARROWING] * (width - 2), 1][-width:]
        statistics = " ".join(map(str, [_ROWS, *rows_for_each_prefix]))
        connection.exec_driver_sql("INSERT INTO sqlite_stat1 VALUES (?, ?, ?)", (table, index, statistics))
    connection.exec_driver_sql("ANALYZE sqlite_schema")  # And now it loads them.
