import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar

from pilothouse.browser.host.errors import FAILURES

T = TypeVar("T")

_running: set[asyncio.Task[Any]] = set()


def in_background(work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
    """For work that may fail because its page has moved on or closed."""
    task = asyncio.create_task(work)
    _running.add(task)
    task.add_done_callback(_forget)
    return task


def _forget(task: asyncio.Task[Any]) -> None:
    _running.discard(task)
    with suppress(asyncio.CancelledError, *FAILURES):
        task.result()


async def unless(event: asyncio.Event, work: Coroutine[Any, Any, T]) -> T | None:
    """Gives up the work, and returns None, once the event is set."""
    task, stop = in_background(work), asyncio.create_task(event.wait())
    try:
        await asyncio.wait((task, stop), return_when=asyncio.FIRST_COMPLETED)
        return task.result() if task.done() else None
    finally:
        task.cancel()
        stop.cancel()
