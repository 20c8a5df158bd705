"""The search index on PostgreSQL: a GIN index of our own words finds candidates, and their text settles phrases.

GIN gives its matches in no order, so alone it would fetch all of them to find the newest. Each row therefore also holds
a word for each of the stretches of time that it lies in, and a search asks for one stretch after another.
"""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from functools import lru_cache

import msgspec
from sqlalchemy import Engine
from xxhash import xxh3_64_hexdigest

from pilothouse.traces.store.helper import Helper
from pilothouse.traces.store.index import Document, Finder
from pilothouse.traces.store.keys import LAST_CHUNK, SECOND_SHIFT
from pilothouse.traces.store.sql import Connections, Row, Sql
from pilothouse.traces.store.words import MAX_PHRASE_WORDS, Term

logger = logging.getLogger(__name__)

# Together these keep a row's tsvector under its limit of 1 MB. Rows overlap by the longest phrase.
_WORDS_PER_ROW = 4000
_MAX_LEXEME = 40
# Lower-cases ASCII letters and turns its other signs into spaces, as FTS5's `ascii` tokenizer does.
_TO_WORDS = bytes(ord(chr(b).lower()) if chr(b).isalnum() else 32 for b in range(128)) + bytes(range(128, 256))
# The stretches, as bits of a key: from 8 seconds to half a year, each eight times the last, and then all time.
_STRETCH_BITS = [*range(SECOND_SHIFT + 3, SECOND_SHIFT + 25, 3), 63]
_STRETCHES_PER_QUERY = 8
_MAX_LOOKED_AT, _SPARE_MATCHES, _MAX_GROWTH = 1000, 1500, 64
# New words wait in a list that every search reads from end to end.
_MAX_UNMERGED_BYTES = 200_000

_decode_ids = msgspec.json.Decoder(list[int]).decode


class PostgresIndex:
    def __init__(self, store: Connections) -> None:
        self._store = store
        self._worker = Helper("pilothouse-index")
        self._next_round: Future[None] | None = None
        self._unmerged_bytes = 0

    def change(self, sql: Sql, added: Sequence[Document] = (), removed: Sequence[Document] = ()) -> None:
        if removed:
            sql.run("DELETE FROM {}words WHERE chunk_id = ANY(?)", [document.chunk_id for document in removed])
        if added:
            sql.copy("{}words (tenant_id, chunk_id, part, words, text)", (row for each in added for row in _rows(each)))
            self._unmerged_bytes += sum([len(each.words) for each in added])

    @contextmanager
    def following(self) -> Iterator[None]:
        yield
        has_room = self._next_round is None or self._next_round.running() or self._next_round.done()
        if self._unmerged_bytes > _MAX_UNMERGED_BYTES and has_room:
            self._unmerged_bytes, self._next_round = 0, self._worker.submit(self._merge)

    @contextmanager
    def finder(self, sql: Sql, tenant_id: str) -> Iterator[Finder]:
        yield _Finder(sql, tenant_id)

    def reclaim_space(self, every_word: bool = False) -> None:
        """Its table is one of the store's."""

    def own_engines(self) -> list[Engine]:
        return []

    def close(self) -> None:
        self._worker.close()

    def _merge(self) -> None:
        """Beside the next write, which would otherwise have to do it while all other writers wait."""
        try:
            with self._store.read() as sql:
                sql.value("SELECT gin_clean_pending_list('{}words_by_word')")
        except Exception as error:
            logger.warning(
                "New words could not be merged into the search index. They are found all the same: %s", error
            )


def _rows(document: Document) -> Iterator[Row]:
    words = document.words.translate(_TO_WORDS).decode().split()
    stretches = [_stretch(document.tenant_id, bits, document.chunk_id >> bits) for bits in _STRETCH_BITS]
    for number, at in enumerate(range(0, len(words), _WORDS_PER_ROW)):
        lexemes = set(part := words[at : at + _WORDS_PER_ROW + MAX_PHRASE_WORDS])
        if max(map(len, lexemes)) > _MAX_LEXEME:
            lexemes = {word[:_MAX_LEXEME] for word in lexemes}
        vector = "' '".join([*lexemes, *stretches])
        yield document.tenant_id, document.chunk_id, number, f"'{vector}'", f" {' '.join(part)} "


@lru_cache(maxsize=4096)
def _stretch(tenant_id: str, bits: int, number: int) -> str:
    """No text has a word that begins with this sign."""
    return "@" + xxh3_64_hexdigest(f"{bits}/{number}/{tenant_id}".encode())[:10]


class _Finder:
    def __init__(self, sql: Sql, tenant_id: str) -> None:
        self._sql, self._tenant_id = sql, tenant_id

    def probe_cost(self, term: Term) -> float:
        return 3

    def newest(self, term: Term, low: int, high: int, limit: int) -> list[int]:
        """The newest rows alone answer for a common term. For any other, they tell how far back to ask first."""
        wanted_rows = min(limit + limit // 4 + 10, _MAX_LOOKED_AT)
        looked_at, found = self._look_at_newest(term, low, high, wanted_rows)
        if len(found) >= limit or len(looked_at) < wanted_rows:
            return found[:limit]
        # The last chunk may have more rows, so it is asked about again.
        high, found = looked_at[-1], [each for each in found if each != looked_at[-1]]
        # By the older half, which one trace from the future cannot stretch.
        width, matches = 2 * (looked_at[wanted_rows // 2] - high), len(found)
        enough_from = None
        while high >= low and (missing := limit - len(found)) > 0:
            if enough_from is None or enough_from > high:
                growth = min(1.3 * missing / (matches + 0.5), _MAX_GROWTH)
                floor = max(low, high - int((width + LAST_CHUNK) * max(growth, 0.5)))
            else:
                floor = (enough_from + high + 1) // 2
            ids = self._any_between(term, floor, high, most := 4 * missing + _SPARE_MATCHES)
            if len(ids) == most and floor < high:
                # Too many to fetch. But all that is missing lies above this one, so the rest is found by halving.
                enough_from = ids[missing - 1]
            else:
                found += ids
                width, matches, high = high - floor, len(ids), floor - 1
        return found[:limit]

    def having(self, term: Term, keys: list[int]) -> list[int]:
        holds, parameters = _holds(term)
        select = f"""SELECT item FROM unnest(?::bigint[]) AS item WHERE EXISTS (SELECT FROM {{}}words
            WHERE tenant_id = ? AND chunk_id BETWEEN item AND item + {LAST_CHUNK} AND {holds} OFFSET 0)"""
        return _decode_ids(self._sql.gather(select, keys, self._tenant_id, *parameters))

    def _look_at_newest(self, term: Term, low: int, high: int, rows: int) -> tuple[list[int], list[int]]:
        """The chunks of these rows, and those of them that hold the term."""
        holds, parameters = _holds(term)
        select = f"""SELECT CASE WHEN {holds} THEN chunk_id ELSE ~chunk_id END AS item FROM {{}}words
            WHERE tenant_id = ? AND chunk_id BETWEEN ? AND ? ORDER BY chunk_id DESC LIMIT ?"""
        marked = _decode_ids(self._sql.gather(select, *parameters, self._tenant_id, low, high, rows))
        found = [each for each in marked if each >= 0]
        return sorted([max(each, ~each) for each in marked], reverse=True), sorted(found, reverse=True)

    def _any_between(self, term: Term, low: int, high: int, most: int) -> list[int]:
        bits = next(bits for bits in _STRETCH_BITS if (high >> bits) - (low >> bits) < _STRETCHES_PER_QUERY)
        numbers = range(low >> bits, (high >> bits) + 1)
        stretches = " | ".join(f"'{_stretch(self._tenant_id, bits, number)}'" for number in numbers)
        in_order, parameters = _in_order(term)
        # The sums keep the planner from walking the rows in order.
        select = f"""SELECT chunk_id AS item FROM {{}}words
            WHERE words @@ ?::tsquery AND tenant_id || '' = ? AND chunk_id + 0 BETWEEN ? AND ? {in_order} LIMIT ?"""
        query = f"{_query(term)} & ({stretches})"
        ids = _decode_ids(self._sql.gather(select, query, self._tenant_id, low, high, *parameters, most))
        return sorted(ids, reverse=True)


def _holds(term: Term) -> tuple[str, list[str]]:
    """A test of one row. It names the function behind `@@`, for which the planner knows no index."""
    in_order, parameters = _in_order(term)
    return f"ts_match_vq(words, ?::tsquery) {in_order}", [_query(term), *parameters]


def _query(term: Term) -> str:
    return " & ".join(f"'{word[:_MAX_LEXEME]}'" for word in term.words) + (":*" if term.prefix else "")


def _in_order(term: Term) -> tuple[str, list[str]]:
    """What the index cannot tell: the order of a phrase's words, and the end of a long one."""
    if len(term.words) == 1 and len(term.words[0]) < _MAX_LEXEME:
        return "", []
    return "AND strpos(text, ?) > 0", [f" {' '.join(term.words)}{'' if term.prefix else ' '}"]
