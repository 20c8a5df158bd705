"""The newest traces that match: by SQL alone, or by walking the search index from the newest key down."""

import math
import re
from collections.abc import Iterator, Mapping
from typing import Any

import msgspec

from pilothouse.telemetry.facts import SOURCES
from pilothouse.traces.store import keys
from pilothouse.traces.store.documents import FACET_FIELDS
from pilothouse.traces.store.index import Finder, TextIndex
from pilothouse.traces.store.interface import Bounds, Cursor, Page, Ranking, Search, Sender, Summary
from pilothouse.traces.store.loading import decode_summary
from pilothouse.traces.store.sql import Row, Sql
from pilothouse.traces.store.words import Term, facet, parse_query
from pilothouse.traces.store.writing import part_entry

_COLUMNS = {"user": "end_user"}
_PARTS = ("model", "tool", "failed_tool")
_ID_START = re.compile(r"[A-Za-z0-9]{2}[\w.:-]{6,126}", re.ASCII)
_MAX_STEP = 32_768
_decode_found = msgspec.json.Decoder(list[tuple[int, Summary]]).decode

Found = list[tuple[int, Summary]]
_Condition = tuple[str, tuple[Any, ...]]


def find(sql: Sql, index: TextIndex, tenant_id: str, search: Search, limit: int, before: Cursor | None) -> Page:
    select = Select(sql, tenant_id, search, before)
    words = parse_query(search.text)
    facets = [facet(key, value) for key, value in search.attributes]
    facets += [facet(f":{field}", value) for field, value in search.equal.items() if field in FACET_FIELDS]
    if search.text and not words:
        return Page([], None)
    if not (words or facets):
        found = select.newest(limit + 1)
    else:
        if "agent" in search.equal:  # Alone, it has an index of its own.
            facets.append(facet(":agent", search.equal["agent"]))
        with index.finder(sql, tenant_id) as finder:
            named = [key for key, _ in starting_with(sql, tenant_id, search.text.strip())]
            for term in facets:
                named = named and finder.having(term, named)
            found = select.newest(limit + 1, named) if named else []
            for candidates, reached in _matches(finder, words + facets, *select.key_range(), limit + 1):
                if candidates := [key for key in candidates if key not in named]:
                    found = _in_order(found + select.newest(limit + 1, candidates))[: limit + 1]
                if len(found) > limit and found[-1][1].start_us >= keys.latest_start(reached):
                    break
    last = found[limit - 1] if len(found) > limit else None
    return Page([summary for _, summary in found[:limit]], last and Cursor(last[1].start_us, last[0]))


def count(sql: Sql, tenant_id: str, search: Search) -> int:
    if not search.senders or search != Search(senders=search.senders, failed=search.failed, requests_only=True):
        return Select(sql, tenant_id, search).count()
    # A request's label has its sender's fields, is named by its error class, and counts the traces that bear it.
    senders, parameters = _sent_by(sql, search.senders)
    ending = {None: "", True: "AND name <> ''", False: "AND name = ''"}[search.failed]
    select = f"SELECT sum(uses) FROM {{}}labels WHERE tenant_id = ? AND kind = 'request' AND {senders} {ending}"
    return int(sql.value(select, tenant_id, *parameters) or 0)


def starting_with(sql: Sql, tenant_id: str, text: str) -> list[Row]:
    """The key and id of the traces whose id begins so. A UUID also finds the same id written as plain hex."""
    if not _ID_START.fullmatch(text):
        return []
    select = "SELECT key, trace_id FROM {}summaries WHERE tenant_id = ? AND trace_id BETWEEN ? AND ? LIMIT 100"
    spellings = dict.fromkeys([text, text.lower(), text.lower().replace("-", "")])
    return next((rows for start in spellings if (rows := sql.rows(select, tenant_id, start, start + "\x7f"))), [])


def _matches(finder: Finder, terms: list[Term], low: int, high: int, wanted: int) -> Iterator[tuple[list[int], int]]:
    """The keys of the traces that hold every term, a stretch at a time, each with the key at which it stopped."""
    # An index that gathers all of a term's matches whatever the limit is asked for many at once.
    step = _MAX_STEP // 8 if math.inf in map(finder.probe_cost, terms) else wanted * 2
    while high >= low:
        pages = {}
        for term in terms:
            if not (ids := finder.newest(term, low, high, step)):
                return
            pages[term] = ids, keys.key_of(ids[-1]) if len(ids) == step else low
            high = min(high, keys.key_of(ids[0]) + keys.LAST_CHUNK)
        # The rarest term's page reaches furthest back, and sets the stretch.
        rarest = min(terms, key=lambda term: (pages[term][1], len(pages[term][0])))
        ids, floor = pages.pop(rarest)
        candidates = {keys.key_of(each) for each in ids}
        for term, (ids, reached) in pages.items():
            matching = {keys.key_of(each) for each in ids}
            if unknown := [key for key in candidates if key < reached]:
                density = step / (keys.key_of(ids[0]) + keys.LAST_CHUNK - reached)
                matching |= _among(finder, term, unknown, density)
            candidates &= matching
        yield list(candidates), floor
        high, step = floor - 1, min(step * 4, _MAX_STEP)


def _among(finder: Finder, term: Term, unknown: list[int], density: float) -> set[int]:
    low, high = min(unknown), max(unknown) + keys.LAST_CHUNK
    if density * (high - low) > finder.probe_cost(term) * len(unknown):
        return set(finder.having(term, unknown))
    return set(unknown).intersection(map(keys.key_of, finder.newest(term, low, high, 2**31)))


def _in_order(found: Found) -> Found:
    return sorted(found, key=lambda pair: (pair[1].start_us, pair[0]), reverse=True)


def _sent_by(sql: Sql, senders: list[Sender]) -> tuple[str, list[Any]]:
    names = sorted({sender.agent for sender in senders})
    fields = [f"coalesce({field}, '') = ?" for field in Sender._fields[:-1]]
    any_one = " OR ".join([" AND ".join([*fields, sql.among("action")])] * len(senders))
    values = [value or "" for sender in senders for value in sender]
    return f"agent IN ({', '.join('?' * len(names))}) AND ({any_one})", [*names, *values]


def _between(column: str, bounds: tuple[int | None, int | None]) -> list[_Condition]:
    sides = zip((">=", "<="), bounds, strict=True)
    return [(f"{column} {comparison} ?", (bound,)) for comparison, bound in sides if bound is not None]


def _as_stored(field: str, value: str) -> str:
    return part_entry(field, value) if field in _PARTS else value


class Select:
    """The conditions that the summaries and scores can answer."""

    def __init__(self, sql: Sql, tenant_id: str, search: Search, before: Cursor | None = None) -> None:
        self._sql, self._tenant_id = sql, tenant_id
        self._since, until = search.start_us[0] or 0, search.start_us[1]
        limits = [time_us for time_us in (until, before and before.start_us) if time_us is not None]
        self._until = min(limits, default=None)
        self._conditions = _between("duration_us", search.duration_us) + _between("tokens", search.tokens)
        # A few known traces are quicker to fetch and sort than to look for among all, newest first.
        self._from_ids = bool(search.trace_ids or search.scores or search.noted)
        # The sum hides the indexes by time.
        self._start = "start_us + 0" if self._from_ids else "start_us"
        if before:
            self._add("(start_us < ? OR key < ?)", *before)
        self._add_fields(search)
        self._add_scores(search)

    def _add(self, condition: str, *parameters: Any) -> None:
        self._conditions.append((condition, parameters))

    def _equals(self, field: str) -> str:
        if field not in _PARTS:
            return f"{_COLUMNS.get(field, field)} = ?"
        # With the condition of the index of failed tools, letter for letter.
        return self._sql.contains("parts") + (" AND parts LIKE '%\x1ef%'" if field == "failed_tool" else "")

    def _add_fields(self, search: Search) -> None:
        for field, value in search.equal.items():
            self._add(self._equals(field), _as_stored(field, value))
        if search.failed is not None:
            self._add(f"error_class IS {'NOT' if search.failed else ''} NULL")
        if search.with_tools:
            self._add(self._sql.contains("parts"), part_entry("tool", "")[:-1])
        if search.requests_only:
            self._add("is_request = 1")
        if search.sources:
            # PostgreSQL tests a bound inside the index, and a list only after it. Most traces are "app", the lowest.
            lowest = min({*search.sources} & {*SOURCES}, default=max(SOURCES))
            self._add(f"source >= ? AND {self._sql.among('source')}", lowest, list(search.sources))
        if search.trace_ids:
            self._add(self._sql.among("trace_id"), list(search.trace_ids))
        if search.senders:
            condition, parameters = _sent_by(self._sql, search.senders)
            self._add(condition, *parameters)

    def _add_scores(self, search: Search) -> None:
        scored = "SELECT s.trace_id FROM {}scores s WHERE s.tenant_id = ? AND"
        newest = """s.position = (SELECT max(later.position) FROM {}scores later
            WHERE later.tenant_id = s.tenant_id AND later.trace_id = s.trace_id AND later.name = s.name)"""
        for name, value in search.scores:
            having = f"{scored} s.name = ? AND s.value = ? AND {newest}"
            self._add(self._sql.among_selected("trace_id", having), self._tenant_id, name, value)
        if search.noted:
            self._add(self._sql.among_selected("trace_id", f"{scored} s.comment IS NOT NULL"), self._tenant_id)

    def newest(self, limit: int, among_keys: list[int] | None = None) -> Found:
        sql, (where, parameters) = self._sql, self._where()
        rest = f"WHERE {where} ORDER BY {self._start} DESC, key DESC LIMIT ?"
        if among_keys is not None:
            # The limit keeps either planner from walking an index that is already in order.
            known = f"SELECT * FROM {{}}summaries WHERE {sql.among('key')} LIMIT ?"
            source, parameters = f"({known}) AS known {rest}", [among_keys, len(among_keys), *parameters]
        elif sql.is_sqlite:
            source = f"{{}}summaries {'INDEXED BY {}summaries_by_id' if self._from_ids else ''} {rest}"
        else:
            # Keys first, so that a filter that the index can answer reads no rows.
            source = "{}summaries WHERE " + sql.among_selected("key", f"SELECT key FROM {{}}summaries {rest}")
        select = f"SELECT '[' || key || ',' || summary || ']' AS item FROM {source}"
        return _in_order(_decode_found(sql.gather(select, *parameters, limit)))

    def ranked(self, by: Ranking, limit: int) -> list[Summary]:
        where, parameters = self._where()
        order = f"ORDER BY {'' if by == 'start_us' else f'coalesce({by}, 0) DESC,'} start_us DESC, key DESC"
        # Ranked in the index, so that only the rows that are kept are read.
        first = f"SELECT key FROM {{}}summaries WHERE {where} {order} LIMIT ?"
        rows = self._sql.rows(
            f"SELECT summary FROM {{}}summaries WHERE {self._sql.among_selected('key', first)} {order}",
            *parameters,
            limit,
        )
        return [decode_summary(summary) for (summary,) in rows]

    def count(self) -> int:
        where, parameters = self._where()
        return int(self._sql.value(f"SELECT count(*) FROM {{}}summaries WHERE {where}", *parameters))

    def one_of_each(self, field: str, values: Mapping[str, Bounds], oldest: bool) -> dict[str, Summary]:
        where, parameters = self._where(("start_us BETWEEN given.low AND given.high", ()))
        order = "start_us, key" if oldest else "start_us DESC, key DESC"
        one = f"""SELECT summary FROM {{}}summaries
            WHERE {where} AND {self._equals(field).replace("?", "given.stored")} ORDER BY {order} LIMIT 1"""
        given = [
            {"name": value, "stored": _as_stored(field, value), "low": low, "high": high}
            for value, (low, high) in values.items()
        ]
        select = f"SELECT name, ({one}) FROM {self._sql.given(name='text', stored='text', low='bigint', high='bigint')}"
        rows = self._sql.rows(select, *parameters, msgspec.json.encode(given).decode())
        return {value: decode_summary(summary) for value, summary in rows if summary}

    def _where(self, *began: _Condition) -> tuple[str, list[Any]]:
        in_time = began or _between(self._start, (self._since, self._until))
        conditions = [("tenant_id = ?", (self._tenant_id,)), *in_time, *self._conditions]
        return " AND ".join(text for text, _ in conditions), [value for _, values in conditions for value in values]

    def key_range(self) -> tuple[int, int]:
        """The keys that a trace of this time range can have."""
        low = keys.first_key_at(self._since)
        if self._until is None:
            return low, keys.LAST_KEY
        select = "SELECT max(key + 0) FROM {}summaries WHERE tenant_id = ? AND late = 1 AND start_us BETWEEN ? AND ?"
        latest = self._sql.value(select, self._tenant_id, self._since, self._until) or 0
        return low, max(keys.first_key_at(self._until + keys.LATE_US + 10**6), latest + keys.LAST_CHUNK)
