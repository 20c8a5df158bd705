"""Reads the native JSON format: a list of traces, each with a flat list of spans."""

import re
from datetime import UTC, datetime, timedelta
from typing import Any

from pilothouse.telemetry.otlp_json import WRONG_SHAPE, Json, explain, read_document, storable_int
from pilothouse.telemetry.spans import Attributes, Batch, Event, MalformedError, Origin, Span, TooManySpansError
from pilothouse.telemetry.values import MAX_DEPTH, as_amount, as_count, as_dict

TRACE_ID = re.compile(r"[A-Za-z0-9][\w.:-]{0,127}", re.ASCII)
_EPOCH = datetime.fromtimestamp(0, UTC)
_STATUSES = {"OK": 1, "ERROR": 2}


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
    resource = sdk | as_dict(trace.get("resource_attributes")) | {key: value for key, value in place.items() if value}
    origin = Origin(_storable(resource))
    for number, sent in enumerate(spans, 1):
        try:
            batch.add(_span(sent, trace_id, number, ended_ns, origin))
        except TooManySpansError:
            raise
        except WRONG_SHAPE as error:
            batch.reject(f"span {number} of trace {trace_id}", explain(error))


def _span(sent: Json, trace_id: str, number: int, trace_ended_ns: int, origin: Origin) -> Span:
    start_ns, end_ns = _time(sent, "start_time"), _time(sent, "end_time")
    duration_ms = as_amount(sent.get("duration_ms"))
    duration_ns = round((duration_ms or 0) * 1e6)
    if start_ns is None:
        start_ns = (end_ns or trace_ended_ns) - duration_ns
    if end_ns is None or duration_ms is not None:
        end_ns = start_ns + duration_ns
    return Span(
        trace_id,
        str(sent.get("span_id") or f"{number:016x}")[:128],
        str(sent.get("parent_span_id") or "")[:128] or None,
        str(sent.get("name") or ""),
        0,
        start_ns,
        end_ns,
        _STATUSES.get(str(sent.get("status")).upper(), 0),
        str(sent.get("status_message") or ""),
        _storable(as_dict(sent.get("attributes"))),
        origin,
        [
            Event(
                str(e.get("name")), max(_time(e, "timestamp") or start_ns, 0), _storable(as_dict(e.get("attributes")))
            )
            for e in sent.get("events") or []
        ],
        implied={"pilothouse.span.type": str(sent.get("type") or "root").lower()} | _usage(as_dict(sent.get("tokens"))),
    )


def _usage(tokens: Json) -> Attributes:
    input, output, thinking = (as_count(tokens.get(part)) for part in ("input", "output", "thinking"))
    if not (input or output or thinking):
        return {}
    # This format counts thinking apart from output.
    usage = {"input_tokens": input or 0, "output_tokens": (output or 0) + (thinking or 0), "reasoning_tokens": thinking}
    return {f"gen_ai.usage.{part}": count for part, count in usage.items() if count is not None}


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
