"""The list of sessions: several streams, each read newest first from an index, merged into one page."""

import re
from datetime import timedelta

from pilothouse.access.caller import Caller
from pilothouse.agents.models import Agent
from pilothouse.core.database import now
from pilothouse.core.errors import Invalid
from pilothouse.runs.models import NOBODY
from pilothouse.sessions.listing_streams import BAD_CURSOR, Place, Stream, Wanted, streams_for
from pilothouse.sessions.schemas import MAX_PER_PAGE, MAX_TOTAL, SessionList, SessionQuery, SessionRow
from pilothouse.traces.feature import Traces

_CURSOR = re.compile(r"([0-9]{1,18})-([a-z])-([0-9a-z_-]{1,200})")
_LATEST_US = 250_000_000_000 * 10**6
_NONE = SessionList(sessions=[], has_more=False, next_before=None, total=0, total_is_capped=False)


def list_sessions(traces: Traces, caller: Caller, query: SessionQuery) -> SessionList:
    caller.require_scope("runs:read")
    platform, before, limit = traces.platform, _read_cursor(query.before), min(query.per_page, MAX_PER_PAGE)
    # On a local console nobody signs in, so what ran for nobody is yours.
    me = caller.actor_id or (NOBODY if caller.policy.is_local else None)
    earliest = [query.since, now() - timedelta(minutes=query.minutes) if query.minutes else None]
    with platform.database.read(caller.tenant_id) as session:
        agent = session.get(Agent, query.agent_id) if query.agent_id else None
        if (query.agent_id and agent is None) or (query.user and me is None):
            return _NONE
        since = max(filter(None, earliest), default=None)
        wanted = Wanted(agent, me if query.user else None, query.source, query.outcome, since, query.until)
        streams = streams_for(session, traces.store if caller.has_scope("traces:read") else None, wanted)
        found = [place for stream in streams for place in stream.newest(limit + 1, before)]
        # The sort is stable, so a stream's own order settles its ties.
        found.sort(key=lambda place: (place.at_us, place.stream), reverse=True)
        page, has_more = found[:limit], len(found) > limit
        total = _count(streams) if has_more or before else len(page)
        return SessionList(
            sessions=_rows(streams, page),
            has_more=has_more,
            next_before=_write_cursor(page[-1]) if has_more else None,
            total=min(total, MAX_TOTAL),
            total_is_capped=total > MAX_TOTAL,
        )


def _count(streams: list[Stream]) -> int:
    total = 0
    for stream in streams:
        if total <= MAX_TOTAL:
            total += stream.count(MAX_TOTAL + 1 - total)
    return total


def _rows(streams: list[Stream], page: list[Place]) -> list[SessionRow]:
    rows: dict[tuple[str, str], SessionRow] = {}
    for stream in streams:
        if ids := [place.id for place in page if place.stream == stream.letter]:
            rows |= {(stream.letter, id): row for id, row in stream.rows(ids).items()}
    # One may have been deleted meanwhile.
    return [row for place in page if (row := rows.get((place.stream, place.id)))]


def _write_cursor(place: Place) -> str:
    return f"{place.at_us}-{place.stream}-{place.id}"


def _read_cursor(before: str | None) -> Place | None:
    if not before:
        return None
    if (found := _CURSOR.fullmatch(before)) and int(found[1]) < _LATEST_US:
        return Place(int(found[1]), found[2], found[3])
    raise Invalid(BAD_CURSOR)
