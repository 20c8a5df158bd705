"""How much room traces take, and giving back that of deleted ones."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from pilothouse.core import compacting
from pilothouse.traces.store import keys
from pilothouse.traces.store.interface import Held, Weighed
from pilothouse.traces.store.sql import Connections, Sql

_TRACES_PER_STEP, _ROWS_PER_MOVE = 2000, 250


def _rates(sql: Sql) -> tuple[int, float]:
    """The bytes of a trace's rows and their indexes, and those of its spans and words for each compressed byte.

    A tenant's part of a shared index cannot be measured, and the files' size lags behind a deletion.
    """
    return (1400, 2.7) if sql.is_sqlite else (2500, 5.0)


def held_by(sql: Sql, tenant_id: str) -> Held:
    count = sql.value("SELECT count(*) FROM {}summaries WHERE tenant_id = ? AND start_us IS NOT NULL", tenant_id)
    packed = sql.value("SELECT sum(length(body)) FROM {}packs WHERE tenant_id = ?", tenant_id) if count else 0
    per_trace, per_byte = _rates(sql)
    return Held(count, round(count * per_trace + int(packed or 0) * per_byte))


def weighed(connections: Connections, tenant_id: str) -> Iterator[Weighed]:
    page = """SELECT start_us, key, trace_id FROM {}summaries WHERE tenant_id = ? AND start_us <= ?
        AND (start_us < ? OR key < ?) ORDER BY start_us DESC, key DESC LIMIT ?"""
    select = f"""SELECT s.start_us, s.key, s.trace_id, c.pack_id, length(p.body) FROM ({page}) AS s
        JOIN {{}}chunks c ON c.id BETWEEN s.key AND s.key + {keys.LAST_CHUNK} JOIN {{}}packs p ON p.id = c.pack_id"""
    last, counted = (keys.LAST_KEY, 0), set[int]()
    while True:
        with connections.read() as sql:
            rows = sql.rows(select, tenant_id, last[0], *last, _TRACES_PER_STEP)
            per_trace, per_byte = _rates(sql)
        if not rows:
            return
        # A pack is shared out among the first of its traces to be reached.
        sharers = Counter(row[3] for row in rows)
        packed: dict[tuple[int, int, str], float] = defaultdict(float)
        for start_us, key, trace_id, pack_id, size in rows:
            packed[start_us, key, trace_id] += 0 if pack_id in counted else size / sharers[pack_id]
        counted.update(sharers)
        for (start_us, key, trace_id), size in sorted(packed.items(), reverse=True):
            yield Weighed(start_us, trace_id, round(per_trace + size * per_byte))
            last = start_us, key


def give_back(connections: Connections) -> None:
    if connections.is_sqlite:
        compacting.shrink(connections.writer)
        return
    for table, _ in compacting.sparse_tables(connections.writer, compacting.TRACE_TABLES):
        _move_rows(connections, table)
        compacting.cut_off(connections.writer, table)


def _move_rows(connections: Connections, table: compacting.Table) -> None:
    """PostgreSQL frees only the end of a file, where the newest rows are. Written again, they fill its beginning.

    Each step takes its turn with ingest, which `VACUUM FULL` would stop for as long as the whole copy takes.
    """
    name, key = table.name, table.key
    step = f"SELECT {key} FROM {name} WHERE {key} <= ? ORDER BY {key} DESC LIMIT {_ROWS_PER_MOVE}"
    move = f"""WITH gone AS (DELETE FROM {name} WHERE {key} = ANY(ARRAY({step})) RETURNING *),
        moved AS (INSERT INTO {name} OVERRIDING SYSTEM VALUE SELECT * FROM gone RETURNING {key})
        SELECT min({key}) FROM moved"""
    highest = keys.LAST_KEY
    while True:
        with connections.write() as sql:
            if (lowest := sql.value(move, highest)) is None:
                return
        highest = lowest - 1
