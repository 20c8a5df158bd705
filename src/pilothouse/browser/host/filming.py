"""The rrweb events of a session's current tab, as one stream, held until a server takes them."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

import msgspec
from msgspec import Struct

from pilothouse.browser.host.inlining import Inliner

META = 4
MOST_CHARACTERS = 16_000_000
LONGEST_AGE_MS = 60_000
_STRUCTURE = {"_cssText", "class", "type", "rel"}


class _Event(Struct):
    """A page can send anything, so only what rrweb needs is taken, and the time is not left to its clock."""

    age: float
    type: int
    data: dict[str, Any]


_decode = msgspec.json.Decoder(list[_Event]).decode


def now_ms() -> int:
    return time.time_ns() // 1_000_000


class Film:
    def __init__(self, inliner: Inliner) -> None:
        self._inliner = inliner
        # Each with its share of the size of its batch.
        self._events: list[tuple[int, _Event, float]] = []
        self._size, self._last_ms = 0.0, 0
        # Changes mean nothing without the snapshot before them, so after a gap they are dropped until the next.
        self._has_gap = True
        self.has_overflowed = False

    def cut(self) -> None:
        self._has_gap = True

    def add(self, batch: str) -> None:
        if self._size + len(batch) > MOST_CHARACTERS:
            self._has_gap = self.has_overflowed = True
            return
        with suppress(ValueError, msgspec.DecodeError, RecursionError):
            events, arrived = _decode(batch), now_ms()
            for event in events:
                self._has_gap = self._has_gap and event.type != META
                if not self._has_gap:
                    self._last_ms = max(self._last_ms, arrived - round(min(max(event.age, 0), LONGEST_AGE_MS)))
                    self._events.append((self._last_ms, event, len(batch) / len(events)))
                    self._size += len(batch) / len(events)

    def take(self, until_ms: int, hide: Callable[[str], str]) -> list[dict[str, Any]]:
        taken = [(at, event) for at, event, _ in self._events if at <= until_ms]
        del self._events[: len(taken)]
        self._size, room = sum(size for *_, size in self._events), MOST_CHARACTERS
        for part in (part for _, event in taken for part in _parts(event.data)):
            _hide_in(part, ("textContent", "value", "href"), hide)
            if isinstance(attributes := part.get("attributes"), dict):
                _hide_in(attributes, attributes.keys() - _STRUCTURE, hide)
                if room > 0:
                    room -= self._inliner.inline(part.get("tagName"), attributes)
        return [
            {"kind": "rrweb", "timestamp": at, "data": {"type": event.type, "data": event.data, "timestamp": at}}
            for at, event in taken
        ]


def _parts(data: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """An event's nodes, and its changes to texts and attributes."""
    waiting: list[Any] = [data]
    while waiting:
        if isinstance(part := waiting.pop(), list):
            waiting += part
        elif isinstance(part, dict):
            yield part
            waiting += (part[key] for key in ("node", "childNodes", "adds", "texts") if key in part)
            if isinstance(part.get("attributes"), list):
                waiting += part["attributes"]


def _hide_in(fields: dict[str, Any], keys: Iterable[str], hide: Callable[[str], str]) -> None:
    for key in keys:
        if isinstance(fields.get(key), str):
            fields[key] = hide(fields[key])
