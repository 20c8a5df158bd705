"""Reads traces' chunks back, by the traces' keys."""

from itertools import groupby

import msgspec

from pilothouse.traces.store import bodies, keys
from pilothouse.traces.store.documents import document, read_spans
from pilothouse.traces.store.index import Document
from pilothouse.traces.store.sql import Row, Sql

Packs = dict[int, dict[int, msgspec.Raw]]


def chunks_of(sql: Sql, trace_keys: list[int], columns: str) -> list[Row]:
    """Each chunk's id and then `columns`, in order."""
    select = f"""SELECT c.id, {columns} FROM {{}}summaries s
        JOIN {{}}chunks c ON c.id BETWEEN s.key AND s.key + {keys.LAST_CHUNK} WHERE {sql.among("s.key")}"""
    return sorted(sql.rows(select, trace_keys))


def stored_documents(sql: Sql, trace_keys: list[int]) -> list[Document]:
    return take_out(sql, trace_keys)[0]


def take_out(sql: Sql, trace_keys: list[int]) -> tuple[list[Document], Packs]:
    """What the index was told of these traces, and what else their packs hold. Changes nothing."""
    chunks = chunks_of(sql, trace_keys, "c.pack_id, s.tenant_id, s.trace_id")
    stored = sql.rows(f"SELECT id, body FROM {{}}packs WHERE {sql.among('id')}", list({chunk[1] for chunk in chunks}))
    packs = {pack_id: bodies.unpack(body) for pack_id, body in stored}
    documents = []
    for (tenant_id, trace_id), rows in groupby(chunks, key=lambda chunk: chunk[2:]):
        own = {chunk_id: packs[pack_id].pop(chunk_id) for chunk_id, pack_id, _, _ in rows}
        known: set[int] = set()
        for chunk_id, spans in zip(own, bodies.decode_chunks(trace_id, own.values()), strict=True):
            documents.append(Document(chunk_id, tenant_id, document(tenant_id, read_spans(spans), known)[0]))
    return documents, packs
