"""Each tenant's log of what changed. An event holds no content: a client reads the record back."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncGenerator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from anyio import to_thread
from sqlalchemy import Text, bindparam, delete, func, insert, select
from sqlalchemy.orm import Session

from pilothouse.core.database import Database, after_commit, before_commit, table_of
from pilothouse.core.engines import take_turn
from pilothouse.core.models import Event

KEPT_EVENTS = 1000
POLL_SECONDS = 0.25  # How soon another process's event is seen. This process's own wake their listeners at once.

_EVENTS = table_of(Event)
_NEXT_NUMBER = select(func.coalesce(func.max(_EVENTS.c.number), 0) + 1).where(
    _EVENTS.c.tenant_id == bindparam("tenant", type_=Text)
)
_APPEND = insert(_EVENTS).values(number=_NEXT_NUMBER.scalar_subquery()).returning(_EVENTS.c.number)


class Change(NamedTuple):
    number: int
    type: str
    subject_id: str | None
    status: str | None


@dataclass(eq=False)
class _Listener:
    tenant_id: str
    loop: asyncio.AbstractEventLoop
    woken: asyncio.Event = field(default_factory=asyncio.Event)
    heard: deque[Change] = field(default_factory=lambda: deque(maxlen=KEPT_EVENTS))


class Events:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._listeners: set[_Listener] = set()

    def publish(
        self,
        tenant_id: str,
        type: str,
        id: str | None = None,
        status: str | None = None,
        *,
        session: Session | None = None,
    ) -> None:
        """With a session, the event is part of its transaction: it is sent only if that commits."""
        if session is None:
            with self._database.write(tenant_id) as own:
                return self.publish(tenant_id, type, id, status, session=own)
        return before_commit(session, partial(self._append, session, tenant_id, type, id, status))

    def last(self, tenant_id: str) -> int:
        with self._database.read(tenant_id) as session:
            return session.scalar(select(func.max(Event.number))) or 0

    def since(self, tenant_id: str, after: int) -> list[Change]:
        changes = select(Event.number, Event.type, Event.subject_id, Event.status).where(Event.number > after)
        with self._database.read(tenant_id) as session:
            return [Change(*row) for row in session.execute(changes.order_by(Event.number))]

    async def follow(self, tenant_id: str, after: int) -> AsyncGenerator[list[Change], None]:
        """What came after `after`, and then what is new, which is often nothing: the reader decides when to stop."""
        listener, next_poll = _Listener(tenant_id, asyncio.get_running_loop()), 0.0
        self._listeners.add(listener)
        try:
            while True:
                listener.woken.clear()
                heard = [listener.heard.popleft() for _ in range(len(listener.heard))]
                changes = [change for change in heard if change.number > after]
                has_gap = any(change.number != number for number, change in enumerate(changes, after + 1))
                if has_gap or time.monotonic() >= next_poll:
                    changes = await to_thread.run_sync(self.since, tenant_id, after)
                    next_poll = time.monotonic() + POLL_SECONDS
                after = changes[-1].number if changes else after
                yield changes
                with suppress(TimeoutError):
                    async with asyncio.timeout(next_poll - time.monotonic()):
                        await listener.woken.wait()
        finally:
            self._listeners.discard(listener)

    def wake(self, tenant_id: str, change: Change | None = None) -> None:
        """Makes this process's followers take a turn now."""
        for listener in self._listeners.copy():
            if listener.tenant_id == tenant_id and not listener.loop.is_closed():
                if change:
                    listener.heard.append(change)
                if not listener.woken.is_set():
                    listener.loop.call_soon_threadsafe(listener.woken.set)

    def _append(self, session: Session, tenant_id: str, type: str, id: str | None, status: str | None) -> None:
        # Numbered under a lock that lasts until the commit, so no reader sees a number before a lower one.
        session.flush()
        connection = session.connection()
        take_turn(connection, f"events:{tenant_id}")
        row = {"tenant": tenant_id, "tenant_id": tenant_id, "type": type, "subject_id": id, "status": status}
        number = connection.execute(_APPEND, row).scalar_one()
        if number % (KEPT_EVENTS // 10) == 0:
            session.execute(delete(Event).where(Event.number <= number - KEPT_EVENTS))
        after_commit(session, partial(self.wake, tenant_id, Change(number, type, id, status)))
