"""Keeps a session's events: scrubbed, bounded, and written in batches."""

import math
import re
import threading
from typing import Any

from pilothouse.access.platform import Platform
from pilothouse.access.scrubber import MASK, Scrubber
from pilothouse.agents.providers.coding import SUBSCRIPTION_TOKEN
from pilothouse.core.text import storable
from pilothouse.sandboxes.code.models import CodeEvent, CodeSession
from pilothouse.sandboxes.code.records import announce_code
from pilothouse.sandboxes.code.streams import ENDINGS, Event, Summary

MOST_EVENTS = 1000
LONGEST_TEXT, LONGEST_EVENT, DEEPEST = 16_000, 48_000, 24
# What is left of a text once its event has no room: enough for a type, an id or a status.
SHORTEST_CUT = 100
MOST_VALUES = 2000
_TOKEN = re.compile(SUBSCRIPTION_TOKEN.pattern + r"[\w-]+")


def scrub_code_text(scrubber: Scrubber, text: str) -> str:
    """The console never reads a subscription's tokens, so it knows them only by their shape."""
    return _TOKEN.sub(MASK.decode(), scrubber.scrub(storable(text)))


class Recorder:
    def __init__(self, platform: Platform, code_session: CodeSession) -> None:
        self.summary = Summary()
        self._platform, self._code_session = platform, code_session
        self._lock = threading.Lock()
        self._waiting: list[Event] = []
        self._count = self._dropped = 0

    def add(self, event: Event) -> None:
        event = _Cleaner(self._platform.vault.scrubber(self._code_session.tenant_id)).clean(event)
        with self._lock:
            self.summary.add(event)
            # The last place is kept for the event that says how it ended.
            if self._count < MOST_EVENTS - (event.get("type") not in ENDINGS):
                self._waiting.append(event)
                self._count += 1
            else:
                self._dropped += 1

    def save(self, *, is_last: bool = False) -> None:
        """What a busy database did not take waits for the next time."""
        with self._lock:
            events, count, dropped = list(self._waiting), self._count, self._dropped
        if not (events or (is_last and dropped)):
            return
        with self._platform.database.write(self._code_session.tenant_id) as session:
            stored = session.get_one(CodeSession, self._code_session.id)
            # A save whose reply was lost has stored some of them.
            numbered = [each for each in enumerate(events, count - len(events)) if each[0] >= stored.event_count]
            session.add_all(CodeEvent(code_session_id=stored.id, number=at, body=body) for at, body in numbered)
            stored.event_count, stored.dropped_events = count, dropped
            announce_code(self._platform, session, stored)
        with self._lock:
            del self._waiting[: len(events)]


class _Cleaner:
    """For one event. It scrubs before it cuts, as half of a secret would not be found."""

    def __init__(self, scrubber: Scrubber) -> None:
        self._scrubber, self._room, self._values = scrubber, LONGEST_EVENT, 0

    def clean(self, value: Any, depth: int = 0) -> Any:
        self._values += 1
        if isinstance(value, str):
            return self._text(value)
        if not isinstance(value, dict | list):
            return None if isinstance(value, float) and not math.isfinite(value) else value
        if depth > DEEPEST:
            return "…"
        if isinstance(value, list):
            return [self.clean(each, depth + 1) for each in value if self._values < MOST_VALUES]
        kept = (item for at, item in enumerate(value.items()) if self._values < MOST_VALUES or (not depth and at < 50))
        return {self._text(key): self.clean(each, depth + 1) for key, each in kept}

    def _text(self, text: str) -> str:
        text, most = scrub_code_text(self._scrubber, text), max(SHORTEST_CUT, min(LONGEST_TEXT, self._room))
        self._room -= min(len(text), most)
        return text if len(text) <= most else f"{text[:most]}… ({len(text) - most:,} more characters)"
