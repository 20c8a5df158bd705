"""Puts each sender's batches of input in order, though they come over separate connections."""

import asyncio
from collections import Counter
from contextlib import suppress

GAP_SECONDS, FIRST_GAP_SECONDS = 0.5, 0.05
MOST_SENDERS = 100
# Viewers that share a grant number their batches far apart, and each series keeps its own order.
SERIES_LENGTH = 2**20


class Ordering:
    def __init__(self) -> None:
        self._last: dict[str, int] = {}
        self._early: Counter[tuple[str, int]] = Counter()
        self._moved = asyncio.Condition()
        # Batches that have been admitted and have not had their turn.
        self.queued = 0

    async def admit(self, sender: str, seq: int) -> bool:
        """Waits for the batches before this one. False if its number has passed."""
        sender = f"{sender} {seq // SERIES_LENGTH}"

        def is_due() -> bool:
            return seq <= self._last.get(sender, 0) + 1

        def is_lowest() -> bool:
            return not any(who == sender and number < seq for who, number in self._early)

        self._early[sender, seq] += 1
        async with self._moved:
            try:
                with suppress(TimeoutError):
                    async with asyncio.timeout(GAP_SECONDS if sender in self._last else FIRST_GAP_SECONDS):
                        await self._moved.wait_for(is_due)
                await self._moved.wait_for(is_lowest)
                if sender in self._last and seq <= self._last[sender]:
                    return False
                self._last.pop(sender, None)
                self._last[sender] = seq
                if len(self._last) > MOST_SENDERS:
                    del self._last[next(iter(self._last))]
                return True
            finally:
                self._early -= Counter([(sender, seq)])
                self._moved.notify_all()
