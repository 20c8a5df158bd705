"""Reads many whole traces in two queries, with each pack that they share fetched once."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from pilothouse.telemetry.spans import Span
from pilothouse.traces.store import bodies, keys
from pilothouse.traces.store.interface import Summary
from pilothouse.traces.store.loading import decode_summary
from pilothouse.traces.store.sql import Row, Sql


class Stored(NamedTuple):
    chunks: dict[str, list[Row]]
    packs: dict[int, bytes]


def read_stored(sql: Sql, tenant_id: str, trace_ids: Sequence[str]) -> Stored:
    select = f"""SELECT c.id, c.pack_id, CASE WHEN c.id = s.key THEN s.summary END, s.trace_id FROM {{}}summaries s
        JOIN {{}}chunks c ON c.id BETWEEN s.key AND s.key + {keys.LAST_CHUNK}
        WHERE s.tenant_id = ? AND {sql.among("s.trace_id")} AND s.duration_us IS NOT NULL"""
    rows = sorted(sql.rows(select, tenant_id, list(trace_ids)))
    stored = sql.rows(f"SELECT id, body FROM {{}}packs WHERE {sql.among('id')}", list({row[1] for row in rows}))
    packs = {row[0]: row[1] for row in stored}
    chunks = defaultdict(list)
    for row in rows:
        chunks[row[3]].append(row)
    return Stored(chunks, packs)


def decoded(stored: Stored, trace_ids: Sequence[str]) -> Iterator[tuple[Summary, list[Span]]]:
    unpacked = lru_cache(4)(lambda pack_id: bodies.unpack(stored.packs[pack_id]))
    for trace_id in trace_ids:
        rows = stored.chunks.get(trace_id)
        # A pack is gone if its traces were deleted between the two queries.
        if rows and all(row[1] in stored.packs for row in rows):
            chunks = bodies.decode_chunks(trace_id, (unpacked(row[1])[row[0]] for row in rows))
            yield decode_summary(rows[0][2]), [span for chunk in chunks for span in chunk]
