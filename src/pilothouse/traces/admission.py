"""Bounds what ingest holds in memory, and keeps it off the threads that pages use."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from starlette.requests import Request

from pilothouse.core.errors import BadRequest, Overloaded, TooLarge
from pilothouse.core.inflating import inflated, is_compressed

MAX_BODY = 64 * 1024 * 1024
_MAX_HELD_BYTES = MAX_BODY + MAX_BODY // 2
_MAX_REQUESTS = 128
_STALL_SECONDS = 30

T = TypeVar("T")


class Admission:
    def __init__(self) -> None:
        # Python decodes on one core however many threads there are; these few let requests share a commit.
        self._threads = ThreadPoolExecutor(6, "pilothouse-ingest")
        self._lock = threading.Lock()
        self.held_bytes = self._requests = 0
        self.spans_stored = self.spans_rejected = 0

    async def handle(self, request: Request, work: Callable[[bytes], T]) -> T:
        """Reads and inflates the body, and gives it to `work` on one of ingest's threads."""
        compressed = is_compressed(request)
        with self._place() as hold:
            body = await _read(request, hold)

            def run() -> T:
                return work(_inflate(body, hold) if compressed else body)

            return await asyncio.get_running_loop().run_in_executor(self._threads, run)

    def count(self, stored: int, rejected: int) -> None:
        with self._lock:
            self.spans_stored += stored
            self.spans_rejected += rejected

    def close(self) -> None:
        self._threads.shutdown()

    @contextmanager
    def _place(self) -> Iterator[Callable[[int], None]]:
        held = 0

        def hold(size: int) -> None:
            nonlocal held
            with self._lock:
                others = self.held_bytes - held
                if self._requests > _MAX_REQUESTS or (others and self.held_bytes + size > _MAX_HELD_BYTES):
                    raise Overloaded("Spans are coming faster than they can be stored. Send this batch again shortly.")
                self.held_bytes += size
                held += size

        with self._lock:
            self._requests += 1
        try:
            hold(0)
            yield hold
        finally:
            with self._lock:
                self._requests -= 1
                self.held_bytes -= held
                held = 0


def too_large() -> TooLarge:
    return TooLarge(f"The body is over the limit of {MAX_BODY >> 20} MB, after inflating. Send smaller batches.")


async def _read(request: Request, hold: Callable[[int], None]) -> bytes:
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and (len(declared) > 18 or int(declared) > MAX_BODY):
        raise too_large()
    parts, size = [], 0
    try:
        async with asyncio.timeout(_STALL_SECONDS) as stall:
            async for part in request.stream():
                if (size := size + len(part)) > MAX_BODY:
                    raise too_large()
                hold(len(part))
                parts.append(part)
                stall.reschedule(asyncio.get_running_loop().time() + _STALL_SECONDS)
    except TimeoutError:
        raise BadRequest(f"The body stopped arriving for {_STALL_SECONDS} seconds.") from None
    return b"".join(parts)


def _inflate(body: bytes, hold: Callable[[int], None]) -> bytes:
    parts, size = [], 0
    for part in inflated(body, MAX_BODY):
        if (size := size + len(part)) > MAX_BODY:
            raise too_large()
        hold(len(part))
        parts.append(part)
    return b"".join(parts)
