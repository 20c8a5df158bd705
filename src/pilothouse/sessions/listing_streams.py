"""Where each kind of session is found, and how each filter reads there."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple, Protocol

from sqlalchemy import ColumnElement, Select, exists, func, or_, select
from sqlalchemy.orm import InstrumentedAttribute, Session

from pilothouse.agents.models import Agent
from pilothouse.core.database import tenant_of
from pilothouse.core.errors import Invalid
from pilothouse.evaluations.models import StoredResult
from pilothouse.recordings.models import Recording
from pilothouse.runs.conversations.threads import identity_of
from pilothouse.runs.models import SEVERAL, Conversation, Run
from pilothouse.sessions import listing_rows
from pilothouse.sessions.schemas import Outcome, SessionRow, Source
from pilothouse.traces.store.interface import Cursor, Thread, ThreadSearch, TraceStore, micros, moment_at

BAD_CURSOR = "before must be the next_before of an earlier page. To bound the time, use to."
_TRACE_KEY = re.compile("[0-7][0-9a-f]{15}")


class Wanted(NamedTuple):
    agent: Agent | None
    actor_id: str | None
    source: Source | None
    outcome: Outcome | None
    since: datetime | None
    until: datetime | None


class Place(NamedTuple):
    """The list is in falling order of all three."""

    at_us: int
    stream: str
    id: str

    def latest_us_in(self, stream: str) -> int:
        """The latest time that a row of this stream can have, to come after this place."""
        return self.at_us - (stream > self.stream)


class Stream(Protocol):
    letter: str

    def newest(self, limit: int, before: Place | None) -> list[Place]: ...

    def count(self, most: int) -> int: ...

    def rows(self, ids: list[str]) -> dict[str, SessionRow]: ...


def streams_for(session: Session, store: TraceStore | None, wanted: Wanted) -> list[Stream]:
    streams: list[Stream] = []
    not_only_passed = wanted.outcome != "passed"
    if wanted.source in (None, "dashboard") and not_only_passed:
        streams += _conversations(session, wanted)
        # A reported conversation ran for the app's own users, and for none of the console's.
        if store and wanted.actor_id is None:
            streams.append(_Threads(session, store, _thread_search(wanted)))
    if wanted.source in (None, "evaluation"):
        streams.append(_replays(session, wanted))
    if wanted.source in (None, "agent") and not_only_passed:
        streams.append(_recordings(session, wanted))
    return streams


@dataclass
class _Table:
    letter: str
    session: Session
    at: InstrumentedAttribute[Any]
    conditions: list[ColumnElement[bool]]
    read: Callable[[Session, list[str]], list[SessionRow]]
    wanted: Wanted
    # Null in every listed row. PostgreSQL reads an index in order only if they lead the ORDER BY too.
    unset: tuple[InstrumentedAttribute[Any], ...] = ()

    def newest(self, limit: int, before: Place | None) -> list[Place]:
        found = self._in_order()
        if before:
            found = found.where(self.at <= (latest := moment_at(before.latest_us_in(self.letter))))
            if before.stream == self.letter:
                found = found.where(or_(self.at < latest, self.at.class_.id < before.id))
        return [Place(micros(at), self.letter, id) for at, id in self.session.execute(found.limit(limit))]

    def count(self, most: int) -> int:
        found = self._in_order().with_only_columns(self.at).limit(most).subquery()
        return self.session.execute(select(func.count()).select_from(found)).scalar_one()

    def rows(self, ids: list[str]) -> dict[str, SessionRow]:
        return {row.id: row for row in self.read(self.session, ids)}

    def _in_order(self) -> "Select[datetime, str]":
        model, wanted = self.at.class_, self.wanted
        found = select(self.at, model.id).where(*self.conditions, *(column.is_(None) for column in self.unset))
        found = found.order_by(*(column.desc() for column in (*self.unset, self.at, model.id)))
        if wanted.agent:
            found = found.where(model.agent_id == wanted.agent.id)
        if wanted.since:
            found = found.where(self.at >= wanted.since)
        return found.where(self.at < wanted.until) if wanted.until else found


def _conversations(session: Session, wanted: Wanted) -> list[Stream]:
    def stream(letter: str, *conditions: ColumnElement[bool]) -> Stream:
        listed = [*conditions, *([Conversation.has_failed.expression] if wanted.outcome else [])]
        at, unset = Conversation.last_activity_at, (Conversation.replay_of,)
        return _Table(letter, session, at, listed, listing_rows.of_conversations, wanted, unset)

    if wanted.actor_id is None:
        return [stream("c")]
    # Only the few conversations that several people share need a look at their runs.
    own_run = exists().where(Run.conversation_id == Conversation.id, Run.actor_id == (wanted.actor_id or None))
    return [
        stream("c", Conversation.actor_id == wanted.actor_id),
        stream("d", Conversation.actor_id == SEVERAL, own_run),
    ]


def _replays(session: Session, wanted: Wanted) -> Stream:
    listed: list[ColumnElement[bool]] = [StoredResult.replayed_at.is_not(None)]
    if wanted.actor_id is not None:
        listed.append(StoredResult.actor_id == wanted.actor_id)
    if wanted.outcome:
        listed.append(StoredResult.outcome == wanted.outcome)
    return _Table("e", session, StoredResult.replayed_at, listed, listing_rows.of_replays, wanted)


def _recordings(session: Session, wanted: Wanted) -> Stream:
    """Every run writes to a conversation, with which its recording plays."""
    listed: list[ColumnElement[bool]] = []
    if wanted.actor_id is not None:
        listed.append(Recording.actor_id == (wanted.actor_id or None))
    if wanted.outcome:
        listed.append(Recording.status == "failed")
    at, unset = Recording.last_activity_at, (Recording.conversation_id,)
    return _Table("r", session, at, listed, listing_rows.of_recordings, wanted, unset)


@dataclass
class _Threads:
    session: Session
    store: TraceStore
    search: ThreadSearch
    letter: str = "t"
    _found: dict[str, Thread] = field(default_factory=dict)

    def newest(self, limit: int, before: Place | None) -> list[Place]:
        threads = self.store.threads(tenant_of(self.session), self.search, limit, before and self._cursor(before))
        self._found = {f"{thread.newest.key:016x}": thread for thread in threads}
        return [Place(thread.newest.start_us, self.letter, id) for id, thread in self._found.items()]

    def count(self, most: int) -> int:
        return self.store.count_threads(tenant_of(self.session), self.search, most)

    def rows(self, ids: list[str]) -> dict[str, SessionRow]:
        return listing_rows.of_threads(self.session, self.store, {id: self._found[id] for id in ids})

    def _cursor(self, before: Place) -> Cursor:
        if before.stream != self.letter:
            return Cursor(before.latest_us_in(self.letter) + 1, 0)
        if not _TRACE_KEY.fullmatch(before.id):
            raise Invalid(BAD_CURSOR)
        return Cursor(before.at_us, int(before.id, 16))


def _thread_search(wanted: Wanted) -> ThreadSearch:
    agent = wanted.agent
    return ThreadSearch(
        agent_id=agent.id if agent and agent.status != "observed" else None,
        identity=identity_of(agent) if agent and agent.status == "observed" else None,
        failed_only=wanted.outcome == "failed",
        since_us=micros(wanted.since) if wanted.since else None,
        until_us=micros(wanted.until) if wanted.until else None,
    )
