"""A span as it was sent, whichever wire format carried it."""

import re
from typing import Any

from msgspec import Struct

Attributes = dict[str, Any]

STATUS_ERROR = 2
# A GenAI log record travels as a span of this kind, with one event and its own span as the parent.
KIND_LOG = -1
MAX_SPANS_PER_REQUEST = 200_000
# The years 1971 and 2200. Times outside them are mistakes of unit, and later ones would not fit the store's keys.
EARLIEST_NS, LATEST_NS = 31_536_000 * 10**9, 7_258_118_400 * 10**9
NATIVE_TRACE_ID = r"[A-Za-z0-9][A-Za-z0-9_.:-]{0,127}"
# The attribute in which an OTLP export keeps a span's trace, own and parent ids, if OTLP cannot spell them.
NATIVE_IDS = "pilothouse.native_ids"


class MalformedError(ValueError):
    """The request cannot be read at all."""


class TooManySpansError(ValueError):
    def __init__(self) -> None:
        super().__init__(f"The request holds more than {MAX_SPANS_PER_REQUEST:,} spans. Send smaller batches.")


class BadSpanError(ValueError):
    """One span cannot be read. The rest of its request can."""


class Origin(Struct, array_like=True, dict=True):
    """The process and the library that made a span. The spans of one request share it."""

    resource: Attributes
    scope: str = ""
    scope_version: str = ""
    scope_attributes: Attributes = {}


class Event(Struct, array_like=True):
    name: str
    time_ns: int
    attributes: Attributes


class Span(Struct, array_like=True, gc=False):
    trace_id: str
    span_id: str
    parent_id: str | None
    name: str
    kind: int
    start_ns: int
    end_ns: int
    status: int
    status_message: str
    attributes: Attributes
    origin: Origin
    events: list[Event] = []
    links: list[Attributes] = []
    remote_parent: bool = False
    # What the native format carries in fields of its own, under the attribute names that say the same.
    implied: Attributes | None = None

    def all_attributes(self) -> Attributes:
        return self.attributes if self.implied is None else self.implied | self.attributes


class Batch(Struct):
    """What one request held."""

    spans: list[Span] = []
    rejected: int = 0
    reasons: list[str] = []

    def add(self, span: Span) -> None:
        if not (EARLIEST_NS <= span.start_ns <= span.end_ns < LATEST_NS):
            _check_times(span)
            span.end_ns = span.start_ns
        if NATIVE_IDS in span.attributes:
            _restore_ids(span)
        if len(self.spans) >= MAX_SPANS_PER_REQUEST:
            raise TooManySpansError
        self.spans.append(span)

    def reject(self, what: str, why: object, count: int = 1) -> None:
        self.rejected += count
        if len(self.reasons) < 5:
            self.reasons.append(f"{what[:100]}: {str(why)[:200]}")
        if self.rejected > MAX_SPANS_PER_REQUEST:
            raise TooManySpansError


def _check_times(span: Span) -> None:
    if 0 < span.start_ns < EARLIEST_NS or 0 < span.end_ns < EARLIEST_NS:
        raise BadSpanError("its start or end is in 1970: OTLP takes nanoseconds, not seconds, milli- or microseconds")
    if not 0 < span.start_ns < LATEST_NS or span.end_ns >= LATEST_NS:
        raise BadSpanError("its start or end is missing or not a time between 1971 and 2200")


def _restore_ids(span: Span) -> None:
    match span.attributes.pop(NATIVE_IDS):
        case [str(trace_id), str(span_id), str(parent_id)] if span_id and re.fullmatch(NATIVE_TRACE_ID, trace_id):
            span.trace_id, span.span_id, span.parent_id = trace_id, span_id[:128], parent_id[:128] or None
        case _:
            raise BadSpanError(f"'{NATIVE_IDS}' must list a trace id, a span id and a parent id")
