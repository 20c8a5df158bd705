"""How often a grant may send a command, and be sent a frame."""

import time
from dataclasses import dataclass, field

from pilothouse.core.errors import RateLimited

COMMANDS_A_SECOND, BURST = 300, 600
# In commands: each of these keeps the browser busy for far longer than a click.
COSTS = {"screenshot": 30, "upload": 30}


@dataclass
class Allowance:
    left: float = BURST
    counted_at: float = field(default_factory=time.monotonic)
    refusal_noted_at: float = float("-inf")

    def spend(self, cost: int = 1) -> None:
        at = time.monotonic()
        self.left, self.counted_at = min(BURST, self.left + (at - self.counted_at) * COMMANDS_A_SECOND), at
        if self.left < cost:
            raise RateLimited("This grant sends commands too fast. Slow down.", code="RATE_LIMITED", retry_after=1)
        self.left -= cost

    def is_refusal_news(self) -> bool:
        """True once a second, so that a flood does not become a flood of audit entries."""
        if is_news := self.counted_at - self.refusal_noted_at >= 1:
            self.refusal_noted_at = self.counted_at
        return is_news


class FrameCeiling:
    def __init__(self, max_fps: int) -> None:
        self._interval, self._due = 1 / max_fps, float("-inf")

    def seconds_to_wait(self) -> float:
        return self._due - time.monotonic()

    def note_sent(self) -> None:
        # A timer that fires a little late must not lower the rate, and a rest must not save up a burst.
        at = time.monotonic()
        self._due = (self._due if at - self._due < self._interval / 2 else at) + self._interval
