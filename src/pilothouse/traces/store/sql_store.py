"""The trace store on SQLite or PostgreSQL."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

from sqlalchemy import URL, Engine

from pilothouse.core import compacting
from pilothouse.core.compacting import TRACE_TABLES
from pilothouse.core.revisions import TRACES, search_file, trace_file
from pilothouse.telemetry.spans import Span
from pilothouse.traces.store import bodies, keys, measures, scores, searching, space, threads
from pilothouse.traces.store.arrivals import arrivals_after
from pilothouse.traces.store.documents import ReadSpan, read_spans
from pilothouse.traces.store.group_commit import GroupCommit
from pilothouse.traces.store.index import TextIndex
from pilothouse.traces.store.index_postgres import PostgresIndex
from pilothouse.traces.store.index_sqlite import SqliteIndex
from pilothouse.traces.store.interface import (
    Aggregate,
    Arrivals,
    Bounds,
    Cursor,
    Held,
    Label,
    Page,
    PricesOf,
    Ranking,
    Release,
    Score,
    Search,
    Summary,
    Thread,
    ThreadSearch,
    Weighed,
    Written,
    micros,
)
from pilothouse.traces.store.loading import Loader, decode_summary
from pilothouse.traces.store.many import decoded, read_stored
from pilothouse.traces.store.sql import Connections, Sql
from pilothouse.traces.store.windows import Windows
from pilothouse.traces.store.writing import Change

_Request = tuple[str, dict[str, list[ReadSpan]]]


class SqlTraceStore:
    def __init__(self, url: URL, prices_of: PricesOf) -> None:
        """On SQLite the store has files of its own beside the console's, so ingest never delays another write."""
        self._index: TextIndex
        main = Path(str(url.database)) if url.get_backend_name() == "sqlite" else None
        self._connections = Connections(trace_file(main) if main else url)
        TRACES.migrate(self._connections.writer)
        self._index = SqliteIndex(self._connections, search_file(main)) if main else PostgresIndex(self._connections)
        self._prices_of = prices_of
        self._windows = Windows(self._connections)
        self._packer, self._loader = bodies.Packer(), Loader()
        self._requests = GroupCommit(self._write_group)
        self._turn = threading.Lock()

    def write(self, tenant_id: str, spans: Sequence[Span]) -> Written:
        by_trace: dict[str, list[ReadSpan]] = defaultdict(list)
        for read in read_spans(spans):
            by_trace[read.span.trace_id].append(read)
        return self._requests.submit((tenant_id, by_trace)) if by_trace else Written([], 0)

    def _write_group(self, requests: list[_Request]) -> list[Written]:
        merged: dict[str, dict[str, list[ReadSpan]]] = defaultdict(lambda: defaultdict(list))
        for tenant_id, by_trace in requests:
            for trace_id, spans in by_trace.items():
                merged[tenant_id][trace_id] += spans
        with self._changing() as sql:
            # Prices are read under the lock, so a write and a change of price cannot pass each other.
            results = {
                tenant_id: self._change(sql, tenant_id).add(arrivals, self._prices_of(tenant_id))
                for tenant_id, arrivals in merged.items()
            }
        written = []
        for tenant_id, by_trace in requests:
            summaries, refused = results[tenant_id]
            left_out = sum(min(count, len(by_trace.get(trace_id, ()))) for trace_id, count in refused.items())
            written.append(Written([summaries[trace_id] for trace_id in by_trace if trace_id in summaries], left_out))
        return written

    def read(self, tenant_id: str, trace_id: str) -> tuple[Summary, list[Span]] | None:
        select = f"""SELECT c.id, p.body, CASE WHEN c.id = s.key THEN s.summary END FROM {{}}summaries s
            JOIN {{}}chunks c ON c.id BETWEEN s.key AND s.key + {keys.LAST_CHUNK} JOIN {{}}packs p ON p.id = c.pack_id
            WHERE s.tenant_id = ? AND s.trace_id = ? AND s.duration_us IS NOT NULL"""
        with self._connections.read() as sql:
            rows = sorted(sql.rows(select, tenant_id, trace_id))
        if not rows:
            return None
        chunks = bodies.decode_chunks(trace_id, (bodies.unpack(pack)[chunk_id] for chunk_id, pack, _ in rows))
        return decode_summary(rows[0][2]), [span for chunk in chunks for span in chunk]

    def read_many(self, tenant_id: str, trace_ids: Sequence[str]) -> Iterator[tuple[Summary, list[Span]]]:
        with self._connections.read() as sql:
            stored = read_stored(sql, tenant_id, trace_ids)
        return decoded(stored, trace_ids)

    def ids_starting(self, tenant_id: str, prefix: str) -> list[str]:
        with self._connections.read() as sql:
            return [trace_id for _, trace_id in searching.starting_with(sql, tenant_id, prefix)]

    def search(self, tenant_id: str, search: Search, limit: int, before: Cursor | None = None) -> Page:
        with self._connections.read() as sql:
            return searching.find(sql, self._index, tenant_id, search, limit, before)

    def arrivals(self, tenant_id: str, search: Search, after: int | None) -> Arrivals:
        with self._connections.read() as sql:
            return arrivals_after(sql, tenant_id, search, after)

    def ranked(self, tenant_id: str, search: Search, by: Ranking, limit: int) -> list[Summary]:
        with self._connections.read() as sql:
            return searching.Select(sql, tenant_id, search).ranked(by, limit)

    def count(self, tenant_id: str, search: Search) -> int:
        with self._connections.read() as sql:
            return searching.count(sql, tenant_id, search)

    def one_of_each(
        self, tenant_id: str, search: Search, field: str, values: Mapping[str, Bounds], *, oldest: bool = False
    ) -> dict[str, Summary]:
        if not values:
            return {}
        with self._connections.read() as sql:
            return searching.Select(sql, tenant_id, search).one_of_each(field, values, oldest)

    def threads(self, tenant_id: str, search: ThreadSearch, limit: int, before: Cursor | None = None) -> list[Thread]:
        with self._connections.read() as sql:
            return threads.newest(sql, tenant_id, search, limit, before)

    def count_threads(self, tenant_id: str, search: ThreadSearch, most: int) -> int:
        with self._connections.read() as sql:
            return threads.count(sql, tenant_id, search, most)

    def traces_of_threads(self, tenant_id: str, conversations: Sequence[str], limit: int) -> list[list[Summary]]:
        with self._connections.read() as sql:
            return threads.traces_of(sql, tenant_id, conversations, limit)

    def earliest_of_thread(self, tenant_id: str, conversation: str, limit: int) -> list[Summary]:
        with self._connections.read() as sql:
            return threads.earliest_of(sql, tenant_id, conversation, limit)

    def aggregate(self, tenant_id: str, bucket_minutes: int, first: int, last: int) -> Aggregate:
        return self._windows.aggregate(tenant_id, bucket_minutes, first, last)

    def labels(self, tenant_id: str) -> list[Label]:
        with self._connections.read() as sql:
            return measures.labels_of(sql, tenant_id)

    def releases(self, tenant_id: str) -> list[Release]:
        with self._connections.read() as sql:
            return measures.releases_of(sql, tenant_id)

    def summarise(self, tenant_id: str, trace_ids: Sequence[str]) -> list[Summary]:
        with self._changing() as sql:
            return self._change(sql, tenant_id).summarise(trace_ids, self._prices_of(tenant_id))

    def lagging(self) -> list[tuple[str, str]]:
        with self._connections.read() as sql:
            return sql.rows("SELECT tenant_id, trace_id FROM {}summaries WHERE lagging = 1")

    def delete(self, tenant_id: str, trace_ids: Sequence[str]) -> None:
        with self._changing() as sql:
            self._change(sql, tenant_id).delete(trace_ids)

    def add_score(self, tenant_id: str, *added: Score) -> None:
        with self._connections.write() as sql:
            for score in added:
                scores.add(sql, tenant_id, score)

    def scores(self, tenant_id: str, trace_ids: Sequence[str]) -> list[Score]:
        with self._connections.read() as sql:
            return scores.of_traces(sql, tenant_id, trace_ids)

    def delete_score(self, tenant_id: str, trace_id: str, score_id: str) -> bool:
        with self._connections.write() as sql:
            return scores.delete(sql, tenant_id, trace_id, score_id)

    def strays(self, tenant_id: str, before: datetime, limit: int) -> list[str]:
        select = """SELECT trace_id FROM {}summaries WHERE tenant_id = ? AND start_us IS NULL AND key < ?
            UNION SELECT trace_id FROM {}scores s WHERE tenant_id = ? AND NOT EXISTS
                (SELECT 1 FROM {}summaries t WHERE t.tenant_id = s.tenant_id AND t.trace_id = s.trace_id)
            GROUP BY trace_id HAVING max(created_us) < ? LIMIT ?"""
        before_us = micros(before)
        with self._connections.read() as sql:
            rows = sql.rows(select, tenant_id, keys.first_key_at(before_us), tenant_id, before_us, limit)
        return [trace_id for (trace_id,) in rows]

    def tenants(self) -> list[str]:
        # Steps through the index a tenant at a time, where DISTINCT would read all of it.
        select = """WITH RECURSIVE found (id) AS (
                SELECT min(tenant_id) FROM {}summaries UNION ALL
                SELECT (SELECT min(tenant_id) FROM {}summaries WHERE tenant_id > id) FROM found WHERE id IS NOT NULL)
            SELECT id FROM found WHERE id IS NOT NULL"""
        with self._connections.read() as sql:
            return [row[0] for row in sql.rows(select)]

    def keep_up(self) -> None:
        self._windows.keep_up()

    def held_by(self, tenant_id: str) -> Held:
        with self._connections.read() as sql:
            return space.held_by(sql, tenant_id)

    def weighed(self, tenant_id: str) -> Iterator[Weighed]:
        return space.weighed(self._connections, tenant_id)

    def bytes_on_disk(self) -> int:
        return sum(compacting.bytes_on_disk(engine, TRACE_TABLES) for engine in self._engines())

    def reclaim_space(self) -> None:
        self._index.reclaim_space()
        space.give_back(self._connections)

    def rewrite(self, most_bytes: int | None) -> bool:
        self._index.reclaim_space(every_word=True)
        rewritten = [compacting.rewrite(engine, TRACE_TABLES, most_bytes) for engine in self._engines()]
        return all(rewritten)

    def close(self) -> None:
        self._packer.close()
        self._index.close()
        self._connections.close()

    def _engines(self) -> list[Engine]:
        return [self._connections.writer, *self._index.own_engines()]

    def _change(self, sql: Sql, tenant_id: str) -> Change:
        return Change(sql, tenant_id, self._index, self._packer, self._loader)

    @contextmanager
    def _changing(self) -> Iterator[Sql]:
        with self._turn, self._index.following(), self._connections.write() as sql:
            yield sql
