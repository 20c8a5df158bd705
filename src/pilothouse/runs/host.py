"""Calls the host's own code where it expects to run."""

import asyncio
import contextvars
import inspect
import threading
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

from pilothouse.runs.loop import on_loop

T = TypeVar("T")


class Host:
    def __init__(self, own_loop: asyncio.AbstractEventLoop) -> None:
        self._own_loop = own_loop
        self._serving: asyncio.AbstractEventLoop | None = None
        self._last_seen: asyncio.AbstractEventLoop | None = None

    def note_request(self) -> None:
        """Learns the host's loop. A test client may make one for each request, and such a loop never comes twice."""
        loop = asyncio.get_running_loop()
        if loop is self._last_seen or threading.current_thread() is threading.main_thread():
            self._serving = loop
        self._last_seen = loop

    def loop(self) -> asyncio.AbstractEventLoop:
        """The loop that the host's pools and clients are bound to, or ours while it has none."""
        return self._serving if self._serving and self._serving.is_running() else self._own_loop

    async def call(self, function: Callable[[], Any]) -> Any:
        returned = function() if inspect.iscoroutinefunction(function) else await _in_thread(function)
        if not inspect.isawaitable(returned):
            return returned
        return await on_loop(self.loop(), _contained(returned))

    def wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        """For a thread that has no loop."""
        return asyncio.run_coroutine_threadsafe(work, self.loop()).result()


async def _contained(work: Awaitable[T]) -> T:
    try:
        return await work
    except SystemExit as error:  # It would stop the loop that it reached.
        raise RuntimeError("It called sys.exit().") from error


async def _in_thread(function: Callable[[], T]) -> T:
    """A thread of its own, and not a pool's: one that hangs must hold up neither other calls nor the exit."""
    future: Future[T] = Future()

    def work() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function())
            except (SystemExit, StopIteration) as error:
                future.set_exception(RuntimeError(f"It raised {type(error).__name__}."))
            except BaseException as error:
                future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=[work], name="pilothouse-tool", daemon=True).start()
    return await asyncio.wrap_future(future)
