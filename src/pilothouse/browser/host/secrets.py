"""What has been typed into password, one-time-code and card fields, and hiding it from a model."""

import re
import time
from collections import deque
from collections.abc import Iterable

from pilothouse.browser.hiding import hider

HIDDEN = "[hidden]"
# A shorter value is hidden in its field. Anywhere else it cannot be told from ordinary text.
SHORTEST, LONGEST, MOST = 3, 4096, 500
UNFINISHED_SECONDS = 20


class Secrets:
    def __init__(self, earlier: list[str]) -> None:
        self.is_person_typing = False
        self._known: list[str] = []
        self._entries: dict[str, str] = {}
        self._edits: deque[tuple[float, str]] = deque(maxlen=200)
        self.add(earlier)

    def add(self, values: list[str]) -> None:
        self._known = list(dict.fromkeys(value for value in self._known + values if len(value) <= LONGEST))

    @property
    def typed(self) -> list[str]:
        values = [value for value in [*self._known, *self._entries.values()] if len(value) >= SHORTEST]
        digits = [re.sub(r"\D", "", value) for value in values if re.fullmatch(r"[\d -]{6,}", value)]
        return list(dict.fromkeys(values + [each for each in digits if len(each) >= SHORTEST]))

    def with_unfinished(self) -> list[str]:
        """Also each value that a field has lately had on the way, which a page may have shown or logged."""
        since = time.monotonic() - UNFINISHED_SECONDS
        return self.typed + [value for at, value in self._edits if at > since]

    def note_typed(self, entry: object = None, value: object = None, *_: object) -> None:
        """Pages call this at each edit. An entry is one attempt at one field, so half-typed values do not pile up."""
        if not (self.is_person_typing and isinstance(entry, str) and isinstance(value, str)):
            return
        if len(entry) + len(value) <= LONGEST and (entry in self._entries or len(self._entries) < MOST):
            self._entries[entry] = value
            self._edits.append((time.monotonic(), value))


def hide(text: str, values: Iterable[str]) -> str:
    return hider(values, HIDDEN, SHORTEST)(text)


def hide_in_cut(text: str, longest: int, values: list[str]) -> str:
    """For a text that was cut at `longest` before its secrets were known, perhaps in the middle of one."""
    if len(text) >= longest:
        starts = (value[:size] for value in values for size in range(SHORTEST, min(len(value), longest) + 1))
        if start := max(filter(text.endswith, starts), key=len, default=""):
            text = text.removesuffix(start) + HIDDEN
    return hide(text, values)
