"""Waits for a target's spans, which an exporter sends in batches, in any order, or never."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from pilothouse.telemetry.facts import read_span
from pilothouse.telemetry.logs import join_logs
from pilothouse.telemetry.spans import Span

# OpenTelemetry's batch exporters send every 5 seconds.
PATIENCE_SECONDS = 8.0
# A batch that leaves after the answer holds all that is left, but a large one leaves in parts.
_PARTS_SECONDS = 1.0
_FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 0.4
_SERVER = 2

Read = Callable[[], Awaitable[list[Span]]]


@dataclass(frozen=True)
class Expected:
    """What the spans of one replay hang from, and end in."""

    parent_id: str
    requests: int
    answer: str

    def lacks_a_parent(self, spans: list[Span]) -> bool:
        known = {self.parent_id, *(span.span_id for span in spans)}
        return any(span.parent_id not in known for span in spans if span.parent_id)

    def is_whole(self, spans: list[Span]) -> bool:
        """The last span to end has come: the server's for each request, or the one with the answer."""
        if self.lacks_a_parent(spans):
            return False
        if sum(span.parent_id == self.parent_id and span.kind == _SERVER for span in spans) >= self.requests:
            return True
        last_first = sorted(join_logs(spans), key=lambda span: -span.end_ns)
        said = next(filter(None, (read_span(span)[1].output for span in last_first)), [])
        return any(message.content.strip() == self.answer.strip() != "" for message in said)


class Listener:
    """Once a target has let a whole wait pass in silence, its later replays only look once."""

    def __init__(self) -> None:
        self._heard = False
        self._unanswered: Read | None = None

    async def wait(self, read: Read, expected: Expected) -> list[Span]:
        spans = await read()
        if not (spans or self._heard) and self._unanswered and not await self._unanswered():
            return []
        answered = arrived = time.monotonic()
        pause = _FIRST_PAUSE
        while not expected.is_whole(spans):
            if not spans:
                # The exporter of a target that is known to send may be behind.
                patience = PATIENCE_SECONDS * (3 if self._heard else 1)
            elif arrived - answered > _PARTS_SECONDS and not expected.lacks_a_parent(spans):
                patience = _PARTS_SECONDS
            else:
                patience = PATIENCE_SECONDS
            if time.monotonic() - arrived > patience:
                break
            await asyncio.sleep(pause)
            pause, earlier, spans = min(2 * pause, _LONGEST_PAUSE), spans, await read()
            arrived = time.monotonic() if len(spans) > len(earlier) else arrived
        if spans:
            self._heard = True
        else:
            self._unanswered = self._unanswered or read
        return spans
