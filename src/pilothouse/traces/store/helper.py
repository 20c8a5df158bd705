"""A thread for work that needs no GIL, and so runs on a second core beside ingest."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")


class Helper:
    def __init__(self, name: str) -> None:
        self._thread = ThreadPoolExecutor(1, name)

    def submit(self, work: Callable[[], T]) -> Future[T]:
        try:
            return self._thread.submit(work)
        except RuntimeError:  # Python is exiting and takes no more work, while an exporter still flushes.
            done: Future[T] = Future()
            done.set_result(work())
            return done

    def close(self) -> None:
        self._thread.shutdown()
