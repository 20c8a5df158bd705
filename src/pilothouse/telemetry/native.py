"""Reads the native JSON format: a list of traces, each with a flat list of spans."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

from pilothouse.telemetry.otlp_json import WRONG_SHAPE, Json, explain, read_document, storable_int
from pilothouse.telemetry.spans import (
    EARLIEST_NS,
    LATEST_NS,
    NATIVE_TRACE_ID,
    Attributes,
    Batch,
    Event,
    MalformedError,
    Origin,
    Span,
    TooManySpansError,
)
from pilothouse.telemetry.values import MAX_DEPTH, as_amount, as_dict, structured

TRACE_ID = re.compile(NATIVE_TRACE_ID)
_EPOCH = datetime.fromtimestamp(0, UTC)
_STATUSES = {"UNSET": 0, "OK": 1, "ERROR": 2}


def read_traces(body: bytes) -> Batch:
    document, batch = read_document(body), Batch()
    if not isinstance(traces := document.get("traces"), list):
        otlp = " Send OTLP to /v1/traces." if "resourceSpans" in document else ""
        raise MalformedError(f"The body needs a 'traces' list.{otlp}")
    sdk = {f"telemetry.sdk.{key}": value for key, value in as_dict(document.get("sdk")).items()}
    for number, trace in enumerate(traces, 1):
        try:
            _add_trace(batch, trace, sdk)
        except TooManySpansError:
            raise
        except WRONG_SHAPE as error:
            batch.reject(f"trace {number}", explain(error))
    return batch


def _add_trace(batch: Batch, trace: Json, sdk: Attributes) -> None:
    trace_id = str(trace.get("trace_id") or "")
    if not TRACE_ID.fullmatch(trace_id):
        raise ValueError("'trace_id' is required: up to 128 letters, digits, dashes, dots, colons or underscores")
    ended_ns = _time(trace, "timestamp")
    if ended_ns is None:
        raise ValueError("'timestamp' is required")
    if not isinstance(spans := trace.get("spans") or [{"name": "trace", "type": "root"}], list):
        raise ValueError("'spans' must be a list")
    place = {"service.name": trace.get("service_name"), "deployment.environment.name": trace.get("environment")}
    resource = sdk | _object(trace, "resource_attributes") | {key: value for key, value in place.items() if value}
    origin = Origin(_storable(resource))
    root_start = cache(lambda: _root_start(spans, ended_ns))
    for number, sent in enumerate(spans, 1):
        try:
            batch.add(_span(sent, trace_id, number, root_start, origin))
        except TooManySpansError:
            raise
        except WRONG_SHAPE as error:
            batch.reject(f"span {number} of trace {trace_id}", explain(error))


def _root_start(spans: list[Json], trace_ended_ns: int) -> int:
    """Where spans with no time of their own begin. If the root is one of them, the others say when it began."""
    timings = []
    for sent in spans:
        with suppress(*WRONG_SHAPE):  # Such a span is refused in its turn.
            timings.append((bool(sent.get("parent_span_id")), *_timing(sent)))
    _, start_ns, duration_ns = min(timings, key=lambda timing: timing[0])
    known = [start for _, start, took in timings if start and EARLIEST_NS <= start < LATEST_NS - took]
    return start_ns if start_ns in known else min(known, default=trace_ended_ns - duration_ns)


def _timing(sent: Json) -> tuple[int | None, int]:
    """A span's start, if it tells, and its duration."""
    start_ns, end_ns = _time(sent, "start_time"), _time(sent, "end_time")
    if (duration_ms := _amount(sent.get("duration_ms"), "duration_ms")) is not None:
        duration_ns = round(duration_ms * 1e6)
    else:
        duration_ns = end_ns - start_ns if start_ns and end_ns else 0
    return end_ns - duration_ns if start_ns is None and end_ns else start_ns, duration_ns


def _span(sent: Json, trace_id: str, number: int, root_start: Callable[[], int], origin: Origin) -> Span:
    start_ns, duration_ns = _timing(sent)
    if start_ns is None:
        start_ns = root_start()
    if (status := _STATUSES.get(str(sent.get("status") or "UNSET").strip().upper())) is None:
        raise ValueError("'status' must be OK, ERROR or UNSET")
    return Span(
        trace_id,
        str(sent.get("span_id") or f"{number:016x}")[:128],
        str(sent.get("parent_span_id") or "")[:128] or None,
        str(sent.get("name") or ""),
        0,
        start_ns,
        start_ns + duration_ns,
        status,
        str(sent.get("status_message") or ""),
        _storable(_object(sent, "attributes")),
        origin,
        [
            Event(str(e.get("name")), max(_time(e, "timestamp") or start_ns, 0), _storable(_object(e, "attributes")))
            for e in sent.get("events") or []
        ],
        implied={"pilothouse.span.type": str(sent.get("type") or "root").lower()} | _usage(_object(sent, "tokens")),
    )


def _usage(tokens: Json) -> Attributes:
    parts = ("input", "output", "thinking")
    input, output, thinking = (_amount(tokens.get(part), f"tokens.{part}") for part in parts)
    if not (input or output or thinking):
        return {}
    # This format counts thinking apart from output.
    usage = {"input_tokens": input or 0, "output_tokens": (output or 0) + (thinking or 0), "reasoning_tokens": thinking}
    return {f"gen_ai.usage.{part}": int(count) for part, count in usage.items() if count is not None}


def _amount(sent: Any, field: str) -> float | None:
    amount = as_amount(sent)
    if isinstance(sent, bool) or (amount is None and sent not in (None, "")):
        raise ValueError(f"'{field}' must be a number from 0 to 10 billion, such as 1200")
    return amount


def _object(parent: Json, key: str) -> Json:
    if not isinstance(fields := structured(parent.get(key)) or {}, dict):
        raise ValueError(f"'{key}' must be an object")
    return fields


def _time(parent: Json, key: str) -> int | None:
    if not (text := parent.get(key)):
        return None
    try:
        moment = datetime.fromisoformat(text.strip().upper())
    except WRONG_SHAPE:
        raise ValueError(f"'{key}' must be an ISO 8601 time, such as 2027-01-04T09:00:02Z") from None
    time_ns = (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1) * 1000
    return min(time_ns, 2**63 - 1)


def _storable(value: Any, depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise ValueError(f"an attribute is nested more than {MAX_DEPTH} levels deep")
    if isinstance(value, dict):
        return {key: _storable(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_storable(item, depth + 1) for item in value]
    return storable_int(value) if type(value) is int else value
