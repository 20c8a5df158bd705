"""The search index on SQLite: FTS5, in a file of its own.

Indexing is a third of the work of ingest and needs no GIL, so it runs beside the next batch. A write lists its chunks
in an outbox in the store's own transaction, and a search first waits for the outbox, so nothing that was acknowledged
is ever missed. The words wait in memory; after a crash they are read again from the stored spans.
"""

import logging
import math
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path

import msgspec
from sqlalchemy import Engine

from pilothouse.core.compacting import shrink
from pilothouse.core.database import DEFAULT_TENANT, NO_TENANT
from pilothouse.traces.store.chunks import stored_documents
from pilothouse.traces.store.helper import Helper
from pilothouse.traces.store.index import Document, Finder
from pilothouse.traces.store.keys import LAST_CHUNK, key_of
from pilothouse.traces.store.sql import Connections, Sql
from pilothouse.traces.store.words import Term, facet

logger = logging.getLogger(__name__)

_LARGE_WRITE_BYTES, _MAX_WAITING_BYTES = 200_000, 4_000_000
# Deleted words stay in the file until it is rewritten, which is worth it once they are this share of it.
_REWRITE_SHARE = 0.1
_SCHEMA = (
    "CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(text, content='', columnsize=0, tokenize='ascii')",
    "INSERT INTO words (words, rank) VALUES ('automerge', 8), ('hashsize', 16000000)",
    "CREATE TABLE progress (applied INTEGER, added INTEGER, removed INTEGER)",
    "INSERT INTO progress VALUES (0, 0, 0)",
)

_Documents = list[tuple[int, bytes]]
_decode = msgspec.msgpack.Decoder(tuple[list[int], _Documents]).decode
_decode_ids = msgspec.json.Decoder(list[int]).decode


class SqliteIndex:
    def __init__(self, store: Connections, path: Path) -> None:
        self._store, self._file = store, Connections(path)
        self._worker = Helper("pilothouse-index")
        self._next_round: Future[None] | None = None
        self._applying = threading.Lock()
        # The words of this process's writes, by outbox id: those in the open transaction, and those committed.
        self._staged: dict[int, _Documents] = {}
        self._waiting: dict[int, _Documents] = {}
        with self._file.write() as sql:
            if not sql.value("SELECT 1 FROM sqlite_master WHERE name = 'progress'"):
                for statement in _SCHEMA:
                    sql.run(statement)
            self._applied: int = sql.value("SELECT applied FROM progress")

    def change(self, sql: Sql, added: Sequence[Document] = (), removed: Sequence[Document] = ()) -> None:
        if removed:
            self._apply()  # While their spans can still be read.
        entry = [each.chunk_id for each in added], [(each.chunk_id, each.words) for each in removed]
        # The newest row always stays, so that ids never go back.
        number = max(sql.value("SELECT max(id) FROM {}outbox") or 0, self._applied) + 1
        sql.run("DELETE FROM {}outbox WHERE id <= ?", self._applied)
        sql.run("INSERT INTO {}outbox VALUES (?, ?, ?)", number, NO_TENANT, msgspec.msgpack.encode(entry))
        self._staged[number] = [(each.chunk_id, each.words) for each in added]

    @contextmanager
    def following(self) -> Iterator[None]:
        self._staged = {}
        yield
        self._waiting |= self._staged
        if self._waiting_bytes() > _MAX_WAITING_BYTES:
            self._catch_up()
        elif self._next_round is None or self._next_round.running() or self._next_round.done():
            self._next_round = self._worker.submit(self._catch_up)

    @contextmanager
    def finder(self, sql: Sql, tenant_id: str) -> Iterator[Finder]:
        if (last := sql.value("SELECT max(id) FROM {}outbox") or 0) > self._applied:
            self._apply(last)
        with self._file.read() as index:
            yield _Finder(index, tenant_id)

    def reclaim_space(self, every_word: bool = False) -> None:
        self._apply()
        with self._store.write() as sql:
            self.change(sql)  # Clears the outbox, which may hold the words of deleted traces.
        with self._file.read() as sql:
            added, removed = sql.rows("SELECT added, removed FROM progress")[0]
        # A negative count starts a merge of everything, and a positive one goes on with it.
        pages = -2000 if removed > (0 if every_word else added * _REWRITE_SHARE) else 0
        while pages:
            with self._applying, self._file.write() as sql:
                before = sql.value("SELECT total_changes()")
                sql.run("INSERT INTO words (words, rank) VALUES ('merge', ?)", pages)
                pages = abs(pages) if sql.value("SELECT total_changes()") - before > 1 else 0
                if not pages:
                    sql.run("UPDATE progress SET added = added - ?1, removed = removed - ?1", removed)
        shrink(self._file.writer)

    def own_engines(self) -> list[Engine]:
        return [self._file.writer]

    def close(self) -> None:
        self._worker.close()
        self._file.close()

    def _waiting_bytes(self) -> int:
        return sum([len(words) for documents in list(self._waiting.values()) for _, words in documents])

    def _catch_up(self) -> None:
        # After a large write, emptying the logs here spares the next request from waiting for that.
        was_large = self._waiting_bytes() > _LARGE_WRITE_BYTES
        try:
            if was_large:
                self._store.checkpoint()
            self._apply()
            if was_large:
                self._file.checkpoint()
        except Exception:
            logger.exception("The search index could not be brought up to date. The next write or search tries again.")

    def _apply(self, needed: int | None = None) -> None:
        with self._applying:
            if needed is not None and needed <= self._applied:
                return
            with self._file.write() as index, self._store.snapshot() as sql:
                applied = index.value("SELECT applied FROM progress")
                entries = sql.rows("SELECT id, entry FROM {}outbox WHERE id > ? ORDER BY id", applied)
                added: _Documents = []
                for number, entry in entries:
                    chunk_ids, removed = _decode(entry)
                    _remove(index, removed)
                    added += self._waiting.pop(number, []) or _read_again(sql, chunk_ids)
                    applied = number
                _add(index, added)
                if entries:
                    index.run("UPDATE progress SET applied = ?", applied)
            self._applied = applied
            for number in [number for number in list(self._waiting) if number <= applied]:
                del self._waiting[number]


def _read_again(sql: Sql, chunk_ids: list[int]) -> _Documents:
    wanted = set(chunk_ids)
    documents = stored_documents(sql, list({key_of(each) for each in wanted})) if wanted else []
    return [(each.chunk_id, each.words) for each in documents if each.chunk_id in wanted]


def _add(index: Sql, documents: _Documents) -> None:
    """In one statement and in order, or FTS5 would write out a segment for each statement and each step back."""
    documents.sort()
    for at in range(0, len(documents), 4096):
        part = documents[at : at + 4096]
        values = [value for document in part for value in document]
        index.run(f"INSERT INTO words (rowid, text) VALUES {','.join(['(?,?)'] * len(part))}", *values)
    if documents:
        index.run("UPDATE progress SET added = added + ?", sum(len(words) for _, words in documents))


def _remove(index: Sql, documents: _Documents) -> None:
    for chunk_id, words in sorted(documents):
        try:
            index.run("INSERT INTO words (words, rowid, text) VALUES ('delete', ?, ?)", chunk_id, words)
        except sqlite3.DatabaseError as error:
            # A later release may read more words from a span than were indexed. Leftovers match no trace.
            if error.sqlite_errorcode != sqlite3.SQLITE_CORRUPT_VTAB:
                raise
    if documents:
        index.run("UPDATE progress SET removed = removed + ?", sum(len(words) for _, words in documents))


class _Finder:
    def __init__(self, index: Sql, tenant_id: str) -> None:
        self._index = index
        self._tenant = "" if tenant_id == DEFAULT_TENANT else f" AND {_expression(facet(':tenant', tenant_id))}"

    def newest(self, term: Term, low: int, high: int, limit: int) -> list[int]:
        select = "SELECT rowid AS item FROM words(?) WHERE rowid BETWEEN ? AND ? ORDER BY rowid DESC LIMIT ?"
        ids = _decode_ids(self._index.gather(select, _expression(term) + self._tenant, low, high, limit))
        return sorted(ids, reverse=True)

    def probe_cost(self, term: Term) -> float:
        """FTS5 gathers all of a prefix's matches for each question."""
        return math.inf if term.prefix else 400

    def having(self, term: Term, keys: list[int]) -> list[int]:
        select = f"""SELECT value AS item FROM json_each(?)
            WHERE EXISTS (SELECT 1 FROM words(?) WHERE words.rowid BETWEEN value AND value + {LAST_CHUNK})"""
        return _decode_ids(self._index.gather(select, keys, _expression(term)))


def _expression(term: Term) -> str:
    """Words hold no quote or other sign, so they cannot be read as FTS5's syntax."""
    return f'"{" ".join(term.words)}"{" *" if term.prefix else ""}'
