"""Whether this server should be sent requests."""

import asyncio
import signal
import time
from concurrent.futures import Future, ThreadPoolExecutor

from sqlalchemy import select

from pilothouse.core.database import Database
from pilothouse.core.errors import Overloaded

FRESH_SECONDS = 1.0
ANSWER_SECONDS = 3.0


def server_is_stopping() -> bool:
    """Uvicorn waits for open streams before it stops or reloads, and tells no app. Its signal handler knows."""
    server = getattr(signal.getsignal(signal.SIGTERM), "__self__", None)
    return bool(getattr(server, "should_exit", False))


class Readiness:
    """Anyone may ask, so the database is asked at most once a second, and by one thread."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._thread = ThreadPoolExecutor(1, "pilothouse-readiness")
        self._probe: Future[None] | None = None
        self._probed_at = 0.0

    async def require(self) -> None:
        if server_is_stopping():
            raise Overloaded("This server is stopping. Use another.", code="stopping")
        if self._database.refusal:
            raise Overloaded(self._database.refusal, code="key_rotated")
        if not self._probe or (self._probe.done() and time.monotonic() > self._probed_at + FRESH_SECONDS):
            self._probe, self._probed_at = self._thread.submit(self._ask_database), time.monotonic()
        try:
            await asyncio.wait_for(asyncio.shield(asyncio.wrap_future(self._probe)), ANSWER_SECONDS)
        except (TimeoutError, Overloaded):
            raise Overloaded("This server cannot reach its database.", code="database_down") from None

    def _ask_database(self) -> None:
        with self._database.across_tenants() as connection:
            connection.execute(select(1))
