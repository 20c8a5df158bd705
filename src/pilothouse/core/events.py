"""Each tenant's log of what changed. An event holds no content: a client reads the record back."""

import asyncio
from collections.abc import AsyncIterator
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
        self._closed = False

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

    async def follow(self, tenant_id: str, after: int, seconds: float) -> AsyncIterator[Event]:
        """What came after `after`, and then each new event for so many seconds."""
        loop, woken = asyncio.get_running_loop(), asyncio.Event()
        deadline = loop.time() + seconds
        self._listeners[woken] = (tenant_id, loop)
        try:
            while True:
                woken.clear()
                for row in await to_thread.run_sync(self.since, tenant_id, after):
                    after = row.number
                    yield row
                if self._closed or loop.time() >= deadline:
                    return
                with suppress(TimeoutError):
                    await asyncio.wait_for(woken.wait(), POLL_SECONDS)
        finally:
            del self._listeners[woken]

    def close(self) -> None:
        """Ends every stream, so that a server can stop without waiting for its browsers."""
        self._closed = True
        self._wake(None)

    def _wake(self, tenant_id: str | None) -> None:
        for woken, (tenant, loop) in self._listeners.copy().items():
            if tenant_id in (tenant, None) and not loop.is_closed():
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
