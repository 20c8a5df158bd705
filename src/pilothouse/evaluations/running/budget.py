"""A run's spending cap."""

import asyncio

# Until a replay has been paid for, the guess at its cost may be this far too low.
DOUBT = 20


class Budget:
    """Holds back a replay that, with those under way, is likely to pass the cap. So the last ones go one at a time."""

    def __init__(self, cap: float, spent: float, landed: int, guess: float) -> None:
        self.cap, self.spent = cap, spent
        self._landed, self._guess, self._under_way = landed, guess, 0
        self._changed = asyncio.Condition()

    @property
    def left(self) -> float:
        return self.cap - self.spent

    async def admit(self) -> bool:
        """False once the cap is reached."""
        async with self._changed:
            await self._changed.wait_for(lambda: self.left <= 0 or not self._under_way or self._has_room())
            self._under_way += self.left > 0
            return self.left > 0

    async def charge(self, cost: float) -> None:
        async with self._changed:
            self.spent, self._landed, self._under_way = self.spent + cost, self._landed + 1, self._under_way - 1
            self._changed.notify_all()

    def _has_room(self) -> bool:
        each = self.spent / self._landed if self._landed else self._guess * DOUBT
        return (self._under_way + 1) * each <= self.left
