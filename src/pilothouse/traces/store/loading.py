"""What a write must know of the traces that it changes."""

from dataclasses import dataclass, field

import msgspec

from pilothouse.telemetry.facts import Facts
from pilothouse.traces.store import keys
from pilothouse.traces.store.bodies import ChunkFacts, unpack_facts
from pilothouse.traces.store.chunks import chunks_of
from pilothouse.traces.store.interface import Preview, Summary
from pilothouse.traces.store.sql import Sql
from pilothouse.traces.store.summaries import Previews

_REMEMBER_FROM_CHUNKS = 16
_MAX_REMEMBERED_SPANS = 60_000

decode_summary = msgspec.json.Decoder(Summary).decode
_decode_previews = msgspec.json.Decoder(tuple[Preview | None, Preview | None]).decode


@dataclass(slots=True)
class StoredTrace:
    key: int
    is_new: bool = False
    shown: Previews = (None, None)
    summary: Summary | None = None
    measures: bytes = b""
    chunks: int = 0
    last_chunk: bytes = b""
    facts: list[Facts] = field(default_factory=list)
    # By each piece's hash.
    piece_numbers: dict[int, int] = field(default_factory=dict)
    text_hashes: set[int] = field(default_factory=set)
    _span_ids: set[str] = field(default_factory=set)

    @property
    def next_chunk_id(self) -> int:
        return self.key + self.chunks

    def span_ids(self) -> set[str]:
        self._span_ids.update([facts.id for facts in self.facts[len(self._span_ids) :]])
        return self._span_ids

    def extend(self, chunk: ChunkFacts, stored: bytes) -> None:
        self.chunks, self.last_chunk = self.chunks + 1, stored
        self.facts += chunk.facts
        for digest in chunk.piece_hashes:
            self.piece_numbers.setdefault(digest, len(self.piece_numbers))
        self.text_hashes.update(chunk.text_hashes)


class Loader:
    """Remembers the traces that are arriving a span at a time, so that each span does not read all before it."""

    def __init__(self) -> None:
        self._remembered: dict[int, StoredTrace] = {}

    def load(self, sql: Sql, tenant_id: str, trace_ids: list[str]) -> dict[str, StoredTrace]:
        select = f"""SELECT key, trace_id, start_us, summary, measures FROM {{}}summaries
            WHERE tenant_id = ? AND {sql.among("trace_id")}"""
        traces = {}
        for key, trace_id, start_us, stored, measures in sql.rows(select, tenant_id, trace_ids):
            trace = traces[trace_id] = self._recall(sql, key) or StoredTrace(key)
            trace.measures = measures
            if start_us is None:
                trace.shown = _decode_previews(stored)
            else:
                trace.summary = summary = decode_summary(stored)
                trace.shown = summary.question, summary.answer
        unread = {trace.key: trace for trace in traces.values() if not trace.chunks}
        for chunk_id, stored in chunks_of(sql, list(unread), "c.facts") if unread else ():
            unread[keys.key_of(chunk_id)].extend(unpack_facts(stored), stored)
        return traces

    def remember(self, trace: StoredTrace) -> None:
        if trace.chunks >= _REMEMBER_FROM_CHUNKS:
            self._remembered[trace.key] = trace
            spans = sum([len(each.facts) for each in self._remembered.values()])
            while spans > _MAX_REMEMBERED_SPANS:
                spans -= len(self._remembered.pop(next(iter(self._remembered))).facts)

    def _recall(self, sql: Sql, key: int) -> StoredTrace | None:
        """Only if the last chunk on disk is the one remembered: another process may have written, or ours failed."""
        if trace := self._remembered.pop(key, None):
            select = "SELECT id, facts FROM {}chunks WHERE id BETWEEN ? AND ? ORDER BY id DESC LIMIT 1"
            if sql.rows(select, key, key + keys.LAST_CHUNK) == [(trace.next_chunk_id - 1, trace.last_chunk)]:
                return trace
        return None
