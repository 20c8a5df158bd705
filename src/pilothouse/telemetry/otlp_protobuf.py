"""Reads OTLP's protobuf encoding."""

from base64 import b64encode
from collections.abc import Iterable
from functools import cache
from typing import Any, TypeVar

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError, Message
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, InstrumentationScope, KeyValue
from opentelemetry.proto.trace.v1 import trace_pb2

from pilothouse.telemetry.logs import add_log_record
from pilothouse.telemetry.spans import Attributes, BadSpanError, Batch, Event, MalformedError, Origin, Span
from pilothouse.telemetry.values import printable

FLAG_REMOTE_PARENT = 0x200
_NO_SPAN, _NO_TRACE = bytes(8), bytes(16)

M = TypeVar("M", bound=Message)


def read_traces(body: bytes) -> Batch:
    batch = Batch()
    for group in _parse(ExportTraceServiceRequest, body).resource_spans:
        resource = _attributes(group.resource.attributes)
        for scoped in group.scope_spans:
            origin = _origin(resource, scoped.scope)
            for span in scoped.spans:
                try:
                    batch.add(_span(span, origin))
                except BadSpanError as error:
                    batch.reject(f"span {span.name!r}", error)
    return batch


def read_logs(body: bytes) -> Batch:
    batch = Batch()
    for group in _parse(ExportLogsServiceRequest, body).resource_logs:
        resource = _attributes(group.resource.attributes)
        for scoped in group.scope_logs:
            origin = _origin(resource, scoped.scope)
            for record in scoped.log_records:
                time_ns = record.time_unix_nano or record.observed_time_unix_nano
                event = Event(record.event_name, time_ns, _attributes(record.attributes))
                add_log_record(batch, record.trace_id.hex(), record.span_id.hex(), event, _value(record.body), origin)
    return batch


def check_ids(trace_id: bytes, span_id: bytes) -> None:
    if len(trace_id) != 16 or trace_id == _NO_TRACE:
        raise BadSpanError("its trace id must be 16 bytes (32 hex digits), not all zero")
    if len(span_id) != 8 or span_id == _NO_SPAN:
        raise BadSpanError("its span id must be 8 bytes (16 hex digits), not all zero")


def parent_of(parent_id: bytes) -> str | None:
    return parent_id.hex() if parent_id and parent_id != _NO_SPAN else None


def _span(sent: trace_pb2.Span, origin: Origin) -> Span:
    trace_id, span_id, status = sent.trace_id, sent.span_id, sent.status
    check_ids(trace_id, span_id)
    span = Span(
        trace_id.hex(),
        span_id.hex(),
        parent_of(sent.parent_span_id),
        sent.name.replace("\0", "␀"),
        abs(sent.kind),
        sent.start_time_unix_nano,
        sent.end_time_unix_nano,
        status.code,
        status.message.replace("\0", "␀"),
        _attributes(sent.attributes),
        origin,
        remote_parent=bool(sent.flags & FLAG_REMOTE_PARENT),
    )
    if sent.events:
        span.events = [Event(printable(e.name), e.time_unix_nano, _attributes(e.attributes)) for e in sent.events]
    if sent.links:
        span.links = [
            {"trace_id": link.trace_id.hex(), "span_id": link.span_id.hex(), "attributes": _attributes(link.attributes)}
            for link in sent.links
        ]
    return span


def _origin(resource: Attributes, scope: InstrumentationScope) -> Origin:
    return Origin(resource, printable(scope.name), printable(scope.version), _attributes(scope.attributes))


def _attributes(pairs: Iterable[KeyValue]) -> Attributes:
    # Most values are strings or counts, and asking for those outright is twice as fast as asking for the type.
    return {
        pair.key: (value := pair.value).string_value.replace("\0", "␀") or value.int_value or _value(value)
        for pair in pairs
    }


def _value(value: AnyValue) -> Any:
    """Protobuf refuses a message nested 100 deep, which keeps these well within our own limit."""
    match value.WhichOneof("value"):
        case None:
            return None
        case "string_value":
            return printable(value.string_value)
        case "array_value":
            return [_value(item) for item in value.array_value.values]
        case "kvlist_value":
            return _attributes(value.kvlist_value.values)
        case "bytes_value":
            return b64encode(value.bytes_value).decode()
        case scalar:
            return getattr(value, scalar)


def _parse(kind: type[M], body: bytes) -> M:
    try:
        return kind.FromString(body)
    except DecodeError:
        pass
    # One string that is not UTF-8 fails the whole parse, and must not cost the other spans.
    try:
        loose = _with_bytes_for_strings(kind.DESCRIPTOR).FromString(body)
        _mend_strings(loose, kind.DESCRIPTOR)
        return kind.FromString(loose.SerializeToString())
    except DecodeError:
        hint = " It looks like JSON: send Content-Type: application/json." if body.lstrip()[:1] == b"{" else ""
        raise MalformedError(f"The body is not a protobuf {kind.__name__}, or is cut off.{hint}") from None


@cache
def _with_bytes_for_strings(strict: Any) -> type[Message]:
    pool, field_type = descriptor_pool.DescriptorPool(), descriptor_pb2.FieldDescriptorProto

    def add(file: Any) -> None:
        for dependency in file.dependencies:
            add(dependency)
        copy = descriptor_pb2.FileDescriptorProto.FromString(file.serialized_pb)
        for message in [*copy.message_type, *(inner for outer in copy.message_type for inner in outer.nested_type)]:
            for field in message.field:
                if field.type == field_type.TYPE_STRING:
                    field.type = field_type.TYPE_BYTES
        pool.Add(copy)

    add(strict.file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName(strict.full_name))


def _mend_strings(message: Message, strict: Any) -> None:
    for loose, value in message.ListFields():
        field = strict.fields_by_name[loose.name]
        if field.message_type:
            for child in [value] if isinstance(value, Message) else value:
                _mend_strings(child, field.message_type)
        elif field.type == field.TYPE_STRING and isinstance(value, bytes):
            setattr(message, field.name, value.decode(errors="replace").encode())
