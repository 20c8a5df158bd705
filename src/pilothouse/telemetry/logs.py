"""GenAI log records, which some libraries send in place of message attributes."""

from typing import Any

import msgspec
from xxhash import xxh3_64_hexdigest

from pilothouse.telemetry.spans import KIND_LOG, BadSpanError, Batch, Event, Origin, Span
from pilothouse.telemetry.values import printable, structured

_DETAILS_EVENT = "gen_ai.client.inference.operation.details"


def add_log_record(batch: Batch, trace_id: str, span_id: str, event: Event, body: Any, origin: Origin) -> None:
    """Adds a message event that names its span. Any other record is none of our business."""
    name = printable(event.name or str(event.attributes.get("event.name", "")))
    is_message = name.startswith("gen_ai.") and (name.endswith((".message", ".choice")) or name == _DETAILS_EVENT)
    if not is_message or len(trace_id) != 32 or not trace_id.strip("0") or not span_id.strip("0"):
        return
    body = structured(body)
    fields = body if isinstance(body, dict) else {"content": body} if body else {}
    event = Event(name, event.time_ns, event.attributes | fields)
    # A record has no id of its own; naming it by its content makes a second delivery change nothing.
    record_id = "log:" + xxh3_64_hexdigest(msgspec.json.encode([span_id, event]))
    try:
        batch.add(Span(trace_id, record_id, span_id, name, KIND_LOG, event.time_ns, 0, 0, "", {}, origin, [event]))
    except BadSpanError as error:
        batch.reject(f"record {name!r}", error)


def join_logs(spans: list[Span]) -> list[Span]:
    """The real spans, each with its log records among its events."""
    real = {span.span_id: span for span in spans if span.kind != KIND_LOG}
    for record in sorted((span for span in spans if span.kind == KIND_LOG), key=lambda span: span.start_ns):
        if owner := real.get(record.parent_id or ""):
            owner.events.extend(record.events)
    return list(real.values())
