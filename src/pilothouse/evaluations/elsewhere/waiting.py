"""Waits for a target's spans, which an exporter sends in batches, in any order, or never."""

import asyncio
import time
from collections.abc import Awaitable, Callable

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


class Listener:
    """Once a target has let a whole wait pass in silence, its later replays only look once."""

    def __init__(self) -> None:
        self._heard = False
        self._unanswered: Read | None = None

    async def wait(self, read: Read, is_whole: Callable[[list[Span]], bool]) -> list[Span]:
        spans = await read()
        if not (spans or self._heard) and self._unanswered and not await self._unanswered():
            return []
        answered = time.monotonic()
        deadline, pause = answered + PATIENCE_SECONDS, _FIRST_PAUSE
        while not (spans and is_whole(spans)) and time.monotonic() < deadline:
            await asyncio.sleep(pause)
            pause, earlier, spans = min(2 * pause, _LONGEST_PAUSE), spans, await read()
            if len(spans) > len(earlier) and time.monotonic() - answered > _PARTS_SECONDS:
                deadline = time.monotonic() + _PARTS_SECONDS
        if spans:
            self._heard = True
        else:
            self._unanswered = self._unanswered or read
        return spans


def tells_all(spans: list[Span], *, parent_id: str, requests: int, answer: str) -> bool:
    """No span lacks its parent, and the last to end has come: the server's for each request, or the answer's."""
    known = {parent_id, *(span.span_id for span in spans)}
    if any(span.parent_id not in known for span in spans if span.parent_id):
        return False
    if sum(span.parent_id == parent_id and span.kind == _SERVER for span in spans) >= requests:
        return True
    last_first = sorted(join_logs(spans), key=lambda span: -span.end_ns)
    said = next(filter(None, (read_span(span)[1].output for span in last_first)), [])
    return any(message.content.strip() == answer.strip() != "" for message in said)
