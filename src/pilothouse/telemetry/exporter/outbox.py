"""Holds ended spans, and sends them from a thread so that the program never waits for the console.

The SDK's batch processor would drop all past 2,048 spans, and its flush takes no deadline.
"""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable

from opentelemetry import context
from opentelemetry.sdk.trace import ReadableSpan

from pilothouse.telemetry.exporter.delivery import Send, TryLater, deliver

logger = logging.getLogger("pilothouse.instrument")

LINGER_SECONDS = 0.25
BATCH_SPANS = 512
CAPACITY_BYTES = 128 * 2**20
SPAN_OVERHEAD_BYTES = 2000
RETRY_WAITS = (0.5, 1, 2, 4, 8, 15)
LONGEST_WAIT = 30


class Outbox:
    """Belongs to one process: a forked child makes its own."""

    def __init__(self, clean: Callable[[list[ReadableSpan]], list[ReadableSpan]], send: Send) -> None:
        self._clean = clean
        self._send = send
        self._changed = threading.Condition()
        self._waiting: deque[tuple[ReadableSpan, int]] = deque()
        self._bytes = 0
        self._added = self._settled = self._lost = self._overflow = self._flushes = 0
        self._worker: threading.Thread | None = None

    def add(self, span: ReadableSpan) -> None:
        size = _rough_size(span)
        with self._changed:
            if self._bytes > CAPACITY_BYTES:
                self._overflow += 1
                return
            self._waiting.append((span, size))
            self._bytes += size
            self._added += 1
            if self._worker is None:
                worker = threading.Thread(target=self._work, name="pilothouse-exporter", daemon=True)
                worker.start()
                self._worker = worker
            if len(self._waiting) in (1, BATCH_SPANS):
                self._changed.notify_all()

    def flush(self, timeout: float) -> bool:
        with self._changed:
            target, lost = self._added, self._lost
            self._flushes += 1
            self._changed.notify_all()
            try:
                if not self._changed.wait_for(lambda: self._settled >= target, timeout):
                    logger.warning("%d spans were still unsent after %.3g s.", target - self._settled, timeout)
                    return False
            finally:
                self._flushes -= 1
            return self._lost == lost

    def _work(self) -> None:
        # Instrumented HTTP and database clients would otherwise trace the sending, without end.
        context.attach(context.set_value(context._SUPPRESS_INSTRUMENTATION_KEY, True))
        while batch := self._next_batch():
            lost = 0
            try:
                deliver(self._clean(batch), self._send_patiently)
            except Exception as error:
                logger.warning("Could not deliver %d spans: %s", len(batch), error)
                lost = len(batch)
            with self._changed:
                self._settled += len(batch)
                self._lost += lost
                overflow, self._overflow = self._overflow, 0
                self._changed.notify_all()
            if overflow:
                logger.warning("Dropped %d spans: they ended faster than the console took them.", overflow)

    def _next_batch(self) -> list[ReadableSpan]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting)
            self._changed.wait_for(lambda: self._flushes or len(self._waiting) >= BATCH_SPANS, LINGER_SECONDS)
            taken = [self._waiting.popleft() for _ in range(min(BATCH_SPANS, len(self._waiting)))]
            self._bytes -= sum(size for _, size in taken)
            return [span for span, _ in taken]

    def _send_patiently(self, body: bytes) -> None:
        for wait in RETRY_WAITS:
            try:
                return self._send(body)
            except TryLater as delay:
                if delay.after is not None:
                    time.sleep(min(max(delay.after, wait), LONGEST_WAIT))
                    continue
                # A console that is down must not hold up an exit: a flush leaves one last try.
                with self._changed:
                    if self._changed.wait_for(lambda: self._flushes, wait):
                        break
        return self._send(body)


def _rough_size(span: ReadableSpan) -> int:
    holders = (span.attributes, *(event.attributes for event in span.events))
    values = (value for attributes in holders if attributes for value in attributes.values())
    return SPAN_OVERHEAD_BYTES + sum(len(value) for value in values if isinstance(value, str | bytes))
