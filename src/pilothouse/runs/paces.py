"""How many replays go to each provider at once. Any run that the provider throttles slows them."""

import asyncio

from pilothouse.llm.failures import ModelFailure
from pilothouse.scoring.pacing import Pace


class Paces:
    def __init__(self, loop: asyncio.AbstractEventLoop, most: int) -> None:
        self._loop, self._most = loop, most
        self._paces: dict[tuple[str, str], Pace] = {}

    def of(self, tenant_id: str, provider: str) -> Pace:
        """For use on the runs' loop."""
        return self._paces.setdefault((tenant_id, provider), Pace(self._most))

    def throttled(self, tenant_id: str, provider: str, failure: ModelFailure) -> None:
        """From any thread."""
        if pace := self._paces.get((tenant_id, provider)):
            self._loop.call_soon_threadsafe(pace.throttled, failure.retry_after)
