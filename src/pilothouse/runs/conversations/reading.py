"""Listing and reading interactions: the conversations behind runs, and those behind reported traces."""

import heapq
import re
from collections.abc import Iterable
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.agents.models import Agent
from pilothouse.agents.records import find_agent
from pilothouse.core.database import now
from pilothouse.core.errors import Invalid, NotFound
from pilothouse.core.text import storable
from pilothouse.runs.conversations import stored, threads
from pilothouse.runs.conversations.reported import read_stretch
from pilothouse.runs.conversations.schemas import (
    MAX_ROWS,
    ConversationQuery,
    InteractionDetail,
    InteractionList,
    InteractionQuery,
    InteractionRow,
    MessageQuery,
)
from pilothouse.runs.models import Run
from pilothouse.telemetry.native import TRACE_ID
from pilothouse.traces.feature import Traces
from pilothouse.traces.store.interface import Search, Summary, as_hex, micros, moment_at

# A time, and how many rows of exactly that time the pages before have shown.
_CURSOR = re.compile(r"([0-9]{1,17})-([0-9]{1,6})")

_Found = tuple[int, InteractionRow | list[Summary] | None]


def list_interactions(traces: Traces, caller: Caller, query: InteractionQuery) -> InteractionList:
    caller.require_scope("runs:read")
    until_us, skip = _read_cursor(query.before)
    since = now() - timedelta(minutes=query.minutes) if query.minutes else None
    limit, database = min(query.limit, MAX_ROWS), traces.platform.database
    sources: list[Iterable[_Found]] = []
    with database.read(caller.tenant_id) as session:
        agent = session.get(Agent, query.agent_id) if query.agent_id else None
        if query.agent_id and agent is None:
            return InteractionList(interactions=[], next_before=None)
        if query.source != "telemetry":
            until = None if until_us is None else moment_at(until_us)
            rows = stored.newest_rows(session, skip + limit + 1, agent_id=query.agent_id, since=since, until=until)
            sources.append([(micros(row.last_activity_at), row) for row in rows])
    if query.source != "platform" and (caller.key is None or "traces:read" in caller.key.scopes):
        since_us = micros(since) if since else None
        sources.append(threads.newest_threads(traces.store, caller.tenant_id, agent, since_us, until_us))
    found, next_before = _page(heapq.merge(*sources, key=lambda each: -each[0]), until_us, skip, limit)
    with database.read(caller.tenant_id) as session:
        reported = iter(threads.thread_rows(session, [each for each in found if isinstance(each, list)]))
    rows = [next(reported) if isinstance(each, list) else each for each in found]
    return InteractionList(interactions=rows, next_before=next_before)


def _page(
    newest_first: Iterable[_Found], until_us: int | None, skip: int, limit: int
) -> tuple[list[InteractionRow | list[Summary]], str | None]:
    page: list[InteractionRow | list[Summary]] = []
    last_us, alike = None, 0
    for time_us, item in newest_first:
        last_us, alike = time_us, alike + 1 if time_us == last_us else 0
        if item is None or len(page) == limit:
            return page, f"{time_us}-{alike}"
        if time_us != until_us or alike >= skip:
            page.append(item)
    return page, None


def _read_cursor(before: str | None) -> tuple[int | None, int]:
    if not before:
        return None, 0
    if found := _CURSOR.fullmatch(before):
        return int(found[1]), int(found[2])
    raise Invalid("before must be the next_before of an earlier page.")


def get_interaction(traces: Traces, caller: Caller, interaction_id: str, query: MessageQuery) -> InteractionDetail:
    """`trace-<id>` of any of a conversation's traces reads the whole conversation."""
    caller.require_scope("runs:read")
    database, store, tenant_id = traces.platform.database, traces.store, caller.tenant_id
    with database.read(tenant_id) as session:
        if (conversation_id := conversation_behind(session, interaction_id)) is not None:
            return stored.read_stored(session, conversation_id, query)
    caller.require_scope("traces:read")
    member = find_reported(traces, tenant_id, interaction_id)
    thread = [member]
    if member.conversation:
        thread = store.search(tenant_id, threads.reported(member.conversation), threads.COUNTED_TRACES + 1)[0] or thread
    stretch = read_stretch(store, tenant_id, member, query)
    with database.read(tenant_id) as session:
        (row,) = threads.thread_rows(session, [thread])
    if not (query.before or stretch.earlier):
        row.message_count = len(stretch.messages)
    return InteractionDetail(**dict(row), **stretch._asdict(), has_earlier=bool(stretch.earlier), editable=False)


def conversation_behind(session: Session, interaction_id: str) -> str | None:
    """None for an id that can only be a reported trace's. A run's own trace stands for the run's conversation."""
    if not interaction_id.startswith(threads.ID_PREFIX):
        return interaction_id
    trace_id = as_hex(storable(interaction_id.removeprefix(threads.ID_PREFIX)))
    return session.scalar(select(Run.conversation_id).where(Run.trace_id == trace_id).limit(1))


def find_reported(traces: Traces, tenant_id: str, interaction_id: str) -> Summary:
    trace_id = interaction_id.removeprefix(threads.ID_PREFIX)
    search = Search(trace_ids=[trace_id, as_hex(trace_id)], sources=threads.reported().sources)
    if TRACE_ID.fullmatch(trace_id) and (found := traces.store.search(tenant_id, search, 1).summaries):
        return found[0]
    raise NotFound(stored.NO_SUCH_INTERACTION)


def list_conversations(traces: Traces, caller: Caller, agent_id: str, query: ConversationQuery) -> list[InteractionRow]:
    caller.require_scope("runs:read")
    with traces.platform.database.read(caller.tenant_id) as session:
        agent = find_agent(session, agent_id)
        return stored.newest_rows(session, min(query.limit, MAX_ROWS), agent_id=agent.id, action_name=query.action_name)
