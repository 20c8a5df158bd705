"""Reads and writes OTLP's JSON encoding. Its ids are hex, so protobuf's own JSON parser would misread them."""

import json
import math
from base64 import b64decode
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from xxhash import xxh3_128_hexdigest

from pilothouse.telemetry.logs import add_log_record
from pilothouse.telemetry.otlp_protobuf import FLAG_REMOTE_PARENT, check_ids, parent_of
from pilothouse.telemetry.spans import (
    NATIVE_IDS,
    Attributes,
    Batch,
    Event,
    MalformedError,
    Origin,
    Span,
    TooManySpansError,
)
from pilothouse.telemetry.values import MAX_DEPTH, load_json

_KINDS = ["UNSPECIFIED", "INTERNAL", "SERVER", "CLIENT", "PRODUCER", "CONSUMER"]
_STATUSES = ["UNSET", "OK", "ERROR"]
WRONG_SHAPE = (AttributeError, TypeError, ValueError, OverflowError)

Json = dict[str, Any]


def read_document(body: bytes) -> Json:
    try:
        document = load_json(body.decode("utf-8-sig", errors="replace"))
    except ValueError as error:
        raise MalformedError(f"The body is not valid JSON: {error}.") from None
    if not isinstance(document, dict):
        raise MalformedError("The body must be a JSON object.")
    return document


def read_traces(body: bytes) -> Batch:
    batch = Batch()
    for sent, origin in _records(read_document(body), "Spans", "spans"):
        try:
            batch.add(_span(sent, origin))
        except TooManySpansError:
            raise
        except WRONG_SHAPE as error:
            batch.reject(f"span {sent.get('name')!r}" if isinstance(sent, dict) else "a span", explain(error))
    return batch


def read_logs(body: bytes) -> Batch:
    batch = Batch()
    for sent, origin in _records(read_document(body), "Logs", "logRecords"):
        try:
            time_ns = _time(sent, "timeUnixNano") or _time(sent, "observedTimeUnixNano")
            event = Event(str(sent.get("eventName") or ""), time_ns, _attributes(sent))
            ids = _id(sent, "traceId").hex(), _id(sent, "spanId").hex()
            add_log_record(batch, *ids, event, _value(sent.get("body")), origin)
        except TooManySpansError:
            raise
        except WRONG_SHAPE as error:
            batch.reject("a log record", explain(error))
    return batch


def explain(error: Exception) -> str:
    return str(error) if isinstance(error, ValueError) else f"a field has the wrong type ({error})"


def _records(document: Json, signal: str, records: str) -> Iterator[tuple[Any, Origin]]:
    if document and f"resource{signal}" not in document:
        native = " Send the native format to /api/traces." if "traces" in document else ""
        raise MalformedError(f"The body has no 'resource{signal}' list (OTLP JSON keys are lowerCamelCase).{native}")
    try:
        for group in _list(document, f"resource{signal}"):
            resource = _attributes(group.get("resource") or {})
            for scoped in _level(group, f"scope{signal}"):
                scope = scoped.get("scope") or {}
                origin = Origin(resource, _text(scope, "name"), _text(scope, "version"), _attributes(scope))
                for record in _level(scoped, records):
                    yield record, origin
    except WRONG_SHAPE as error:
        raise MalformedError(f"The body's 'resource{signal}' is not OTLP: {explain(error)}.") from None


def _span(sent: Json, origin: Origin) -> Span:
    trace_id, span_id, status = _id(sent, "traceId"), _id(sent, "spanId"), sent.get("status") or {}
    check_ids(trace_id, span_id)
    return Span(
        trace_id.hex(),
        span_id.hex(),
        parent_of(_id(sent, "parentSpanId")),
        _text(sent, "name"),
        _enum(sent.get("kind"), _KINDS),
        _time(sent, "startTimeUnixNano"),
        _time(sent, "endTimeUnixNano"),
        _enum(status.get("code"), _STATUSES),
        _text(status, "message"),
        _attributes(sent),
        origin,
        [Event(_text(e, "name"), _time(e, "timeUnixNano"), _attributes(e)) for e in _list(sent, "events")],
        [
            {"trace_id": _id(e, "traceId").hex(), "span_id": _id(e, "spanId").hex(), "attributes": _attributes(e)}
            for e in _list(sent, "links")
        ],
        bool(int(sent.get("flags") or 0) & FLAG_REMOTE_PARENT),
    )


def _list(parent: Json, key: str) -> list[Any]:
    items = parent.get(key) or []
    if not isinstance(items, list):
        raise ValueError(f"'{key}' must be a list")
    return items


def _level(parent: Json, key: str) -> list[Any]:
    """Under an old or misspelt key, such as `instrumentationLibrarySpans`, everything would be lost without a word."""
    if not (items := _list(parent, key)):
        for other, held in parent.items():
            if held and isinstance(held, list):
                raise ValueError(f"it has {other[:100]!r} where '{key}' belongs")
    return items


def _text(parent: Json, key: str) -> str:
    return str(parent.get(key) or "")


def _time(parent: Json, key: str) -> int:
    try:
        if 0 <= (time_ns := int(parent.get(key) or 0)) < 2**64:
            return time_ns
    except WRONG_SHAPE:
        pass
    raise ValueError(f"'{key}' must be a whole number of nanoseconds")


def _id(parent: Json, key: str) -> bytes:
    text = _text(parent, key)
    try:
        # Programs that serialise with protobuf's JSON printer send Base64, which always ends in padding here.
        return b64decode(text) if text.endswith("=") else bytes.fromhex(text)
    except ValueError:
        raise ValueError(f"'{key}' must be hex digits") from None


def _enum(value: Any, names: list[str]) -> int:
    if isinstance(value, str) and (name := value.rpartition("_")[2].upper()) in names:
        return names.index(name)
    return value if type(value) is int and 0 <= value < len(names) else 0


def _attributes(parent: Json, key: str = "attributes", depth: int = 0) -> Attributes:
    return {_text(pair, "key"): _value(pair.get("value"), depth) for pair in _list(parent, key)}


def _value(value: Json | None, depth: int = 0) -> Any:
    if depth > MAX_DEPTH:
        raise ValueError(f"an attribute is nested more than {MAX_DEPTH} levels deep")
    for kind, held in (value or {}).items():
        match kind:
            case _ if held is None:
                continue
            case "stringValue" | "bytesValue":
                return str(held)
            case "intValue":
                return storable_int(int(held))
            case "doubleValue":
                return float(held)
            case "boolValue":
                return held in (True, "true")
            case "arrayValue":
                return [_value(item, depth + 1) for item in _list(held, "values")]
            case "kvlistValue":
                return _attributes(held, "values", depth + 1)
    return None


def storable_int(number: int) -> int | str:
    """An integer past 64 bits keeps its digits as text."""
    return number if -(2**63) <= number < 2**63 else str(number)


def write_resource_spans(spans: list[Span]) -> list[Json]:
    """The `resourceSpans` of an export request that holds these spans."""
    return [
        {
            "resource": {"attributes": _write_attributes(origin.resource)},
            "scopeSpans": [
                {
                    "scope": {
                        "name": origin.scope,
                        "version": origin.scope_version,
                        "attributes": _write_attributes(origin.scope_attributes),
                    },
                    "spans": [_write_span(span) for span in group],
                }
            ],
        }
        for origin, group in groupby(spans, key=lambda span: span.origin)
    ]


def _write_span(span: Span) -> Json:
    sent = [span.trace_id, span.span_id, span.parent_id or ""]
    ids = [each and _write_id(each, digits) for each, digits in zip(sent, (32, 16, 16), strict=True)]
    return {
        "traceId": ids[0],
        "spanId": ids[1],
        "parentSpanId": ids[2],
        "name": span.name,
        "kind": span.kind,
        "flags": FLAG_REMOTE_PARENT if span.remote_parent else 0,
        "startTimeUnixNano": str(span.start_ns),
        "endTimeUnixNano": str(span.end_ns),
        "status": {"code": span.status, "message": span.status_message},
        "attributes": _write_attributes(span.all_attributes() | ({} if ids == sent else {NATIVE_IDS: sent})),
        "events": [
            {"name": e.name, "timeUnixNano": str(e.time_ns), "attributes": _write_attributes(e.attributes)}
            for e in span.events
        ],
        "links": [
            {"traceId": e["trace_id"], "spanId": e["span_id"], "attributes": _write_attributes(e["attributes"])}
            for e in span.links
        ],
    }


def _write_id(sent: str, digits: int) -> str:
    """The native format takes any text as an id, and OTLP does not."""
    bare = sent.replace("-", "").lower()
    if len(bare) == digits and not bare.strip("0123456789abcdef"):
        return bare
    return xxh3_128_hexdigest(sent.encode())[:digits]


def _write_attributes(attributes: Attributes) -> list[Json]:
    return [{"key": key, "value": _write_value(value)} for key, value in attributes.items()]


def _write_value(value: Any) -> Json:
    match value:
        case str():
            return {"stringValue": value}
        case bool():
            return {"boolValue": value}
        case int():
            return {"intValue": str(value)}
        case float():
            return {"doubleValue": value if math.isfinite(value) else json.dumps(value)}
        case list():
            return {"arrayValue": {"values": [_write_value(item) for item in value]}}
        case dict():
            return {"kvlistValue": {"values": _write_attributes(value)}}
    return {}
