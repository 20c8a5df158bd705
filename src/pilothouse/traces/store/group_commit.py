"""One transaction, and one wait for the disk, for all the requests that came while the last one was being written."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Generic, TypeVar

from pilothouse.core.errors import Overloaded

Item = TypeVar("Item")
Result = TypeVar("Result")


class GroupCommit(Generic[Item, Result]):
    """Whichever caller gets the lock writes for all who wait, so a lone request changes no thread."""

    def __init__(self, write: Callable[[list[Item]], list[Result]]) -> None:
        self._write = write
        self._waiting: list[tuple[Item, Future[Result]]] = []
        self._writing = threading.Lock()

    def submit(self, item: Item) -> Result:
        outcome: Future[Result] = Future()
        self._waiting.append((item, outcome))
        with self._writing:
            if not outcome.done():
                group = self._waiting[:]
                del self._waiting[: len(group)]
                self._settle(group)
        return outcome.result()

    def _settle(self, group: list[tuple[Item, Future[Result]]]) -> None:
        try:
            results = self._write([item for item, _ in group])
        except BaseException as error:
            if len(group) > 1 and isinstance(error, Exception) and not isinstance(error, Overloaded):
                # One request's fault must not fail the others.
                for one in group:
                    self._settle([one])
                return
            for _, outcome in group:
                outcome.set_exception(error)
        else:
            for (_, outcome), result in zip(group, results, strict=True):
                outcome.set_result(result)
