"""The span processor that `instrument` adds to a tracer provider."""

import logging
import multiprocessing
from dataclasses import dataclass

from opentelemetry.context import Context
from opentelemetry.sdk.trace import ReadableSpan, Span, SpanProcessor
from opentelemetry.sdk.trace.sampling import Decision, TraceIdRatioBased

from pilothouse.telemetry.exporter.cleaning import Cleaner
from pilothouse.telemetry.exporter.delivery import Send
from pilothouse.telemetry.exporter.outbox import Outbox
from pilothouse.telemetry.exporter.own_spans import ignore, is_ignored

logger = logging.getLogger("pilothouse.instrument")

DEADLINE_SECONDS = 5.0


@dataclass(frozen=True)
class Route:
    """Where spans go, how many of them, and in what state."""

    send: Send
    sampler: TraceIdRatioBased
    cleaner: Cleaner


class Instrumentation(SpanProcessor):
    def __init__(self, route: Route) -> None:
        self.route = route
        self.active = True
        self.start_afresh()

    def start_afresh(self) -> None:
        """After a fork, the parent's spans are the parent's to send, and its thread and locks are of no use."""
        self._outbox = Outbox(lambda spans: self.route.cleaner.clean(spans), lambda body: self.route.send(body))

    def flush(self, timeout: float = DEADLINE_SECONDS) -> bool:
        """Waits for the spans that have ended. False if the time ran out or one of them could not be delivered."""
        return self._outbox.flush(timeout)

    def shutdown(self, timeout: float = DEADLINE_SECONDS) -> None:
        """Sends what is left, and takes no more."""
        if self.active:
            self.active = False
            self.flush(timeout)

    def force_flush(self, timeout_millis: int = 30_000) -> bool:
        return self.flush(timeout_millis / 1000)

    def on_start(self, span: Span, parent_context: Context | None = None) -> None:
        if is_ignored(span.parent):
            ignore(span)

    def on_end(self, span: ReadableSpan) -> None:
        if not self.active or is_ignored(span.context) or _is_lone_query(span):
            return
        # The trace id decides, so every process with this rate keeps the same traces, whole.
        if self.route.sampler.should_sample(None, span.context.trace_id, span.name).decision is Decision.DROP:
            return
        try:
            self._outbox.add(span)
        except RuntimeError as error:
            logger.warning("Could not start the thread that sends spans: %s", error)
            return
        if (span.parent is None or span.parent.is_remote) and _in_pool_worker():
            self.flush()


def _is_lone_query(span: ReadableSpan) -> bool:
    """A query outside any trace is no agent's work, and a mounted console's own threads make them all the time."""
    attributes = span.attributes or {}
    return span.parent is None and ("db.system" in attributes or "db.system.name" in attributes)


def _in_pool_worker() -> bool:
    """Leaving `with Pool()` kills the workers, so their spans must be out before a task returns."""
    return "PoolWorker" in multiprocessing.current_process().name
