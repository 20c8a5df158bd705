"""A small memory for what is slow to ask GitHub for."""

import math
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar

T = TypeVar("T")

MOST_KEPT = 256


class Kept(Generic[T]):
    """What was used longest ago goes first. A failure is not kept."""

    def __init__(self, seconds: float = math.inf) -> None:
        self._seconds, self._lock = seconds, threading.Lock()
        self._entries: OrderedDict[Hashable, tuple[T, float]] = OrderedDict()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            if (entry := self._entries.get(key)) and entry[1] > time.monotonic():
                self._entries.move_to_end(key)
                return entry[0]
        made = make()
        with self._lock:
            self._entries[key] = made, time.monotonic() + self._seconds
            if len(self._entries) > MOST_KEPT:
                self._entries.popitem(last=False)
        return made

    def forget(self, key: Hashable) -> None:
        with self._lock:
            self._entries.pop(key, None)
