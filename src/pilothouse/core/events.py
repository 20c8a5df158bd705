"""Each tenant's log of what changed. An event holds no content: a client reads the record back."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress
from functools import partial

from anyio import to_thread
from sqlalchemy import delete, event, func, select
from sqlalchemy.orm import Session

from pilothouse.core.database import Database, after_commit, tenant_of
from pilothouse.core.engines import take_turn
from pilothouse.core.models import Event

KEPT_EVENTS = 1000
POLL_SECONDS = 0.5  # How soon another process's event is seen. This process's own wake their listeners at once.


class Events:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._listeners: dict[asyncio.Event, tuple[str, asyncio.AbstractEventLoop]] = {}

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
        row = Event(tenant_id=tenant_id, type=type, subject_id=id, status=status)
        event.listen(session, "before_commit", partial(_append, row), once=True)
        return after_commit(session, partial(self._wake, tenant_id))

    def last(self, tenant_id: str) -> int:
        with self._database.read(tenant_id) as session:
            return _last(session)

    def since(self, tenant_id: str, after: int) -> list[Event]:
        with self._database.read(tenant_id) as session:
            return list(session.scalars(select(Event).where(Event.number > after).order_by(Event.number)))

    async def follow(self, tenant_id: str, after: int) -> AsyncGenerator[list[Event], None]:
        """What came after `after`, and then what is new, which is often nothing: the reader decides when to stop."""
        woken = asyncio.Event()
        self._listeners[woken] = (tenant_id, asyncio.get_running_loop())
        try:
            while True:
                woken.clear()
                rows = await to_thread.run_sync(self.since, tenant_id, after)
                after = rows[-1].number if rows else after
                yield rows
                with suppress(TimeoutError):
                    await asyncio.wait_for(woken.wait(), POLL_SECONDS)
        finally:
            del self._listeners[woken]

    def _wake(self, tenant_id: str) -> None:
        for woken, (tenant, loop) in self._listeners.copy().items():
            if tenant == tenant_id and not loop.is_closed():
                loop.call_soon_threadsafe(woken.set)


def _last(session: Session) -> int:
    return session.scalar(select(func.max(Event.number))) or 0


def _append(row: Event, session: Session) -> None:
    # Numbered under a lock that lasts until the commit, so no reader sees a number before a lower one.
    session.flush()
    take_turn(session.connection(), f"events:{tenant_of(session)}")
    row.number = _last(session) + 1
    session.add(row)
    session.execute(delete(Event).where(Event.number <= row.number - KEPT_EVENTS))
