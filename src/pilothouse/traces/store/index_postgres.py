"""The search index on PostgreSQL: a GIN index of our own words finds candidates, and their text settles phrases."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext

import msgspec
from sqlalchemy import Engine

from pilothouse.traces.store.index import Document, Finder
from pilothouse.traces.store.keys import LAST_CHUNK
from pilothouse.traces.store.sql import Row, Sql
from pilothouse.traces.store.words import MAX_PHRASE_WORDS, Term

# Together these keep a row's tsvector under its limit of 1 MB. Rows overlap by the longest phrase.
_WORDS_PER_ROW = 4000
_MAX_LEXEME = 40
# Lower-cases ASCII letters and turns its other signs into spaces, as FTS5's `ascii` tokenizer does.
_TO_WORDS = bytes(ord(chr(b).lower()) if chr(b).isalnum() else 32 for b in range(128)) + bytes(range(128, 256))

_decode_ids = msgspec.json.Decoder(list[int]).decode


class PostgresIndex:
    def change(self, sql: Sql, added: Sequence[Document] = (), removed: Sequence[Document] = ()) -> None:
        if removed:
            sql.run("DELETE FROM {}words WHERE chunk_id = ANY(?)", [document.chunk_id for document in removed])
        sql.insert("{}words (chunk_id, tenant_id, words, text)", [row for each in added for row in _rows(each)])

    def following(self) -> AbstractContextManager[None]:
        return nullcontext()

    @contextmanager
    def finder(self, sql: Sql, tenant_id: str) -> Iterator[Finder]:
        yield _Finder(sql, tenant_id)

    def reclaim_space(self, every_word: bool = False) -> None:
        """Its table is one of the store's."""

    def own_engines(self) -> list[Engine]:
        return []

    def close(self) -> None:
        """It uses the store's connections."""


def _rows(document: Document) -> Iterator[Row]:
    words = [word.decode() for word in document.words.translate(_TO_WORDS).split()]
    for at in range(0, len(words), _WORDS_PER_ROW):
        part = words[at : at + _WORDS_PER_ROW + MAX_PHRASE_WORDS]
        lexemes = "' '".join({word[:_MAX_LEXEME] for word in set(part)})
        yield document.chunk_id, document.tenant_id, f"'{lexemes}'", f" {' '.join(part)} "


class _Finder:
    def __init__(self, sql: Sql, tenant_id: str) -> None:
        self._sql, self._tenant_id = sql, tenant_id

    def newest(self, term: Term, low: int, high: int, limit: int) -> list[int]:
        holds, parameters = self._holds(term)
        select = f"""SELECT chunk_id AS item FROM {{}}words WHERE {holds} AND chunk_id BETWEEN ? AND ?
            ORDER BY chunk_id DESC LIMIT ?"""
        return sorted(_decode_ids(self._sql.gather(select, *parameters, low, high, limit)), reverse=True)

    def having(self, term: Term, keys: list[int]) -> list[int]:
        holds, parameters = self._holds(term)
        select = f"""SELECT item FROM unnest(?::bigint[]) AS item
            WHERE EXISTS (SELECT FROM {{}}words WHERE {holds} AND chunk_id BETWEEN item AND item + {LAST_CHUNK})"""
        return _decode_ids(self._sql.gather(select, keys, *parameters))

    def _holds(self, term: Term) -> tuple[str, list[str]]:
        query = " & ".join(f"'{word[:_MAX_LEXEME]}'" for word in term.words) + (":*" if term.prefix else "")
        condition, parameters = "tenant_id = ? AND words @@ ?::tsquery", [self._tenant_id, query]
        if len(term.words) == 1 and len(term.words[0]) < _MAX_LEXEME:
            return condition, parameters
        phrase = f" {' '.join(term.words)}{'' if term.prefix else ' '}"
        return f"{condition} AND strpos(text, ?) > 0", [*parameters, phrase]
