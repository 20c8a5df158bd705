"""Knows the spans that a host's instrumentation makes of a console mounted in it.

Storing them would announce new traces, open pages would fetch those, and each fetch would be traced in turn.
"""

import weakref

from opentelemetry import trace

_ignored: set[int] = set()


def ignore_current_span() -> None:
    """Keeps the host's span of this request, and every span that starts under it, from being sent."""
    ignore(trace.get_current_span())


def ignore(span: trace.Span) -> None:
    span_id = span.get_span_context().span_id
    if span.is_recording() and span_id not in _ignored:
        _ignored.add(span_id)
        weakref.finalize(span, _ignored.discard, span_id).atexit = False


def is_ignored(span: trace.SpanContext | None) -> bool:
    return span is not None and span.span_id in _ignored
