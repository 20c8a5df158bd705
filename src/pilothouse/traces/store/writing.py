"""The store's write transactions: new spans, new prices and deletion."""

from collections import defaultdict
from collections.abc import Sequence

import msgspec

from pilothouse.llm.prices import PriceBook
from pilothouse.traces.store import bodies, keys, scores, threads
from pilothouse.traces.store.bodies import ChunkFacts, Packer
from pilothouse.traces.store.chunks import take_out
from pilothouse.traces.store.documents import ReadSpan, document
from pilothouse.traces.store.index import Document, TextIndex
from pilothouse.traces.store.interface import MAX_SPANS_PER_TRACE, Summary, as_hex
from pilothouse.traces.store.loading import Loader, StoredTrace
from pilothouse.traces.store.measures import log_change
from pilothouse.traces.store.sql import Row, Sql
from pilothouse.traces.store.summaries import previews, summarise

_SUMMARY_COLUMNS = """key, tenant_id, trace_id, start_us, duration_us, tokens, cost, is_request, late, error_class,
    agent, action, service, environment, release, source, agent_id, end_user, conversation, parts, summary, measures"""
_encode = msgspec.json.Encoder().encode


def part_entry(kind: str, name: str) -> str:
    """How a summary's `parts` column lists one of the trace's models or tools."""
    return f"\x1e{kind[0]}{name}\x1f"


class Change:
    """What one transaction does to one tenant's traces."""

    def __init__(self, sql: Sql, tenant_id: str, index: TextIndex, packer: Packer, loader: Loader) -> None:
        self._sql, self._tenant_id = sql, tenant_id
        self._index, self._packer, self._loader = index, packer, loader

    def add(self, arrivals: dict[str, list[ReadSpan]], prices: PriceBook) -> tuple[dict[str, Summary], dict[str, int]]:
        """Gives the traces' summaries, and how many spans each full trace refused."""
        traces = self._loader.load(self._sql, self._tenant_id, list(arrivals))
        starts = {
            (self._tenant_id, trace_id): min(read.facts.start_us for read in spans)
            for trace_id, spans in arrivals.items()
            if trace_id not in traces
        }
        traces |= {trace_id: StoredTrace(key, True) for (_, trace_id), key in keys.allocate(self._sql, starts).items()}
        self._adopt_early_scores([trace_id for _, trace_id in starts if "-" in trace_id or not trace_id.islower()])
        fresh: dict[str, list[ReadSpan]] = {}
        refused: dict[str, int] = {}
        for trace_id, spans in arrivals.items():
            trace = traces[trace_id]
            spans, room = _not_in(trace, spans), MAX_SPANS_PER_TRACE - len(trace.facts)
            if len(spans) > room:
                spans, refused[trace_id] = spans[:room], len(spans) - room
            if spans:
                fresh[trace_id] = spans
        before = {trace_id: trace.summary for trace_id, trace in traces.items() if trace.summary}
        if not fresh:
            return before, refused
        # Neighbours in time share a pack, so that retention removes whole packs.
        changed = {trace_id: traces[trace_id] for trace_id in sorted(fresh, key=lambda each: traces[each].key)}
        packs, placed = self._fill_packs(changed, fresh)
        self._add_chunks(changed, fresh, placed)
        compressed = self._packer.pack(packs)
        for trace_id, summary in before.items():
            if summary.may_lag and trace_id in fresh and not any(read.facts.is_root for read in fresh[trace_id]):
                self._leave_lagging(changed.pop(trace_id), summary)
        summaries = self._summarise(changed, prices)
        self._store_packs(compressed())
        return before | summaries, refused

    def summarise(self, trace_ids: Sequence[str], prices: PriceBook) -> list[Summary]:
        traces = self._loader.load(self._sql, self._tenant_id, list(trace_ids))
        for trace in traces.values():
            self._loader.remember(trace)
        return list(self._summarise(traces, prices).values())

    def delete(self, trace_ids: Sequence[str]) -> None:
        sql, tenant_id, ids = self._sql, self._tenant_id, list(trace_ids)
        sql.run(f"DELETE FROM {{}}scores WHERE tenant_id = ? AND {sql.among('trace_id')}", tenant_id, ids)
        select = f"SELECT key, measures FROM {{}}summaries WHERE tenant_id = ? AND {sql.among('trace_id')}"
        measures: dict[int, bytes] = dict(sql.rows(select, tenant_id, ids))
        if not measures:
            return
        documents, packs = take_out(sql, list(measures))
        self._index.change(sql, removed=documents)
        threads.refresh(sql, tenant_id, self._remove_summaries(list(measures)))
        sql.run(f"DELETE FROM {{}}chunks WHERE {sql.among('id')}", [each.chunk_id for each in documents])
        # The newest pack stays even when empty. Its number would be given again, and a tail would miss that pack.
        newest = sql.value("SELECT max(id) FROM {}packs")
        sql.run(f"DELETE FROM {{}}packs WHERE {sql.among('id')}", list(packs))
        self._store_packs(self._packer.pack({each: rest for each, rest in packs.items() if rest or each == newest})())
        log_change(sql, tenant_id, b"", b"".join(measures.values()), {})

    def _adopt_early_scores(self, trace_ids: list[str]) -> None:
        """A score that came first waits under the id's hex spelling."""
        if spelled := {as_hex(each): each for each in trace_ids if as_hex(each) != each}:
            for trace_id in {score.trace_id for score in scores.of_traces(self._sql, self._tenant_id, list(spelled))}:
                rename = "UPDATE {}scores SET trace_id = ? WHERE tenant_id = ? AND trace_id = ?"
                self._sql.run(rename, spelled[trace_id], self._tenant_id, trace_id)

    def _fill_packs(
        self, traces: dict[str, StoredTrace], fresh: dict[str, list[ReadSpan]]
    ) -> tuple[dict[int, dict[int, bytes]], dict[str, tuple[int, list[int]]]]:
        """The bodies by pack and chunk id; and for each trace, its pack and the hashes of its new pieces."""
        pack_id, room = self._sql.value("SELECT max(id) FROM {}packs") or 0, 0
        packs: dict[int, dict[int, bytes]] = defaultdict(dict)
        placed = {}
        for trace_id, trace in traces.items():
            spans = [read.span for read in fresh[trace_id]]
            body, piece_hashes = bodies.encode_chunk(spans, trace.piece_numbers, trace.is_new)
            if len(body) > room:
                pack_id, room = pack_id + 1, bodies.PACK_BYTES
            room -= len(body)
            packs[pack_id][trace.next_chunk_id] = body
            placed[trace_id] = pack_id, piece_hashes
        return packs, placed

    def _add_chunks(
        self, traces: dict[str, StoredTrace], fresh: dict[str, list[ReadSpan]], placed: dict[str, tuple[int, list[int]]]
    ) -> None:
        rows, documents = [], []
        for trace_id, trace in traces.items():
            spans, (pack_id, piece_hashes) = fresh[trace_id], placed[trace_id]
            words, text_hashes = document(self._tenant_id, spans, trace.text_hashes)
            chunk = ChunkFacts([read.facts for read in spans], piece_hashes, text_hashes)
            rows.append((trace.next_chunk_id, self._tenant_id, pack_id, stored := self._packer.facts(chunk)))
            documents.append(Document(trace.next_chunk_id, self._tenant_id, words))
            trace.extend(chunk, stored)
            trace.shown = previews(trace.shown, spans)
            self._loader.remember(trace)
        self._sql.insert("{}chunks", rows)
        self._index.change(self._sql, added=documents)

    def _store_packs(self, packs: dict[int, bytes]) -> None:
        self._sql.insert("{}packs", [(pack_id, self._tenant_id, body) for pack_id, body in packs.items()])

    def _leave_lagging(self, trace: StoredTrace, summary: Summary) -> None:
        """The facts do not hold the previews, so they cannot wait with the figures."""
        shown = _encode(msgspec.structs.replace(summary, question=trace.shown[0], answer=trace.shown[1])).decode()
        self._sql.run("UPDATE {}summaries SET summary = ?, lagging = 1 WHERE key = ?", shown, trace.key)

    def _summarise(self, traces: dict[str, StoredTrace], prices: PriceBook) -> dict[str, Summary]:
        sql, tenant_id = self._sql, self._tenant_id
        summaries: dict[str, Summary] = {}
        rows: list[Row] = []
        added, removed, labels = [], [], {}
        for trace_id, trace in traces.items():
            if (result := summarise(tenant_id, trace_id, trace.facts, trace.shown, prices)) is None:
                # Log records came first. With no start, the row is in no list until a span follows.
                rows.append((trace.key, tenant_id, trace_id, *[None] * 17, _encode(trace.shown).decode(), b""))
                continue
            summary = summaries[trace_id] = result.summary
            rows.append((trace.key, tenant_id, *_columns(trace.key, summary, result.models), result.measures))
            if result.measures != trace.measures:
                added.append(result.measures)
                removed.append(trace.measures)
                labels.update(result.labels)
        left = self._remove_summaries([trace.key for trace in traces.values() if not trace.is_new])
        sql.insert(f"{{}}summaries ({_SUMMARY_COLUMNS})", sorted(rows))
        threads.refresh(sql, tenant_id, left + [summary.conversation for summary in summaries.values()])
        log_change(sql, tenant_id, b"".join(added), b"".join(removed), labels)
        return summaries

    def _remove_summaries(self, trace_keys: list[int]) -> list[str | None]:
        """Gives the conversations that they were in."""
        if not trace_keys:
            return []
        sql, named = self._sql, f"FROM {{}}summaries WHERE {self._sql.among('key')}"
        left = sql.rows(f"SELECT DISTINCT conversation {named}", trace_keys)
        sql.run(f"DELETE {named}", trace_keys)
        return [conversation for (conversation,) in left]


def _not_in(trace: StoredTrace, spans: list[ReadSpan]) -> list[ReadSpan]:
    """The first of each id."""
    fresh = {read.facts.id: read for read in reversed(spans)}
    if len(fresh) == len(spans) and not trace.facts:
        return spans
    known = trace.span_ids()
    return [read for read in spans if fresh[read.facts.id] is read and read.facts.id not in known]


def _columns(key: int, summary: Summary, models: list[str]) -> Row:
    parts = ("model", models), ("tool", summary.tools), ("failed_tool", summary.failed_tools)
    return (
        summary.trace_id,
        summary.start_us,
        summary.duration_us,
        (summary.usage.input or 0) + (summary.usage.output or 0),
        summary.cost,
        int(summary.is_request),
        int(keys.latest_start(key) - summary.start_us > keys.LATE_US),
        summary.error_class,
        summary.agent_name,
        summary.action,
        summary.service,
        summary.environment,
        summary.release,
        summary.source,
        summary.agent_id,
        summary.user,
        summary.conversation,
        "".join([part_entry(kind, name) for kind, names in parts for name in names]),
        _encode(summary).decode(),
    )
