"""Real libraries' spans, replayed through `instrument` with bodies off: the words go and the figures stay."""

import base64
import gzip
import json
import os

import pytest
from google.protobuf import json_format
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import Event, ReadableSpan
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import SpanContext, SpanKind, Status, StatusCode

from tests.support.otlp_receiver import attributes
from tests.support.processes import REPOSITORY

CAPTURES = REPOSITORY.parent / "shared" / "otlp"
FOLDERS = sorted(expected.parent for expected in CAPTURES.glob("*/expected.json"))
WORDS = (b"Where is my order", b"shipped", b"arrives Friday", b"You are a support desk", b'"1042', b"'1042")
FIGURES = ("status", "agent", "model", "llm_calls")

pytestmark = pytest.mark.skipif(not FOLDERS and not os.environ.get("CI"), reason="no captures beside this checkout")


def read_request(file):
    body = file.read_bytes()
    body = gzip.decompress(body) if body.startswith(b"\x1f\x8b") else body
    if file.suffix == ".pb":
        return ExportTraceServiceRequest.FromString(body)

    def ids_as_base64(fields):
        ids = {key: value for key, value in fields.items() if key in ("traceId", "spanId", "parentSpanId")}
        return fields | {key: base64.b64encode(bytes.fromhex(value)).decode() for key, value in ids.items()}

    return json_format.ParseDict(json.loads(body, object_hook=ids_as_base64), ExportTraceServiceRequest())


def ended_spans(request):
    for group in request.resource_spans:
        for scope in group.scope_spans:
            for span in scope.spans:
                trace_id, own, parent = map(int.from_bytes, (span.trace_id, span.span_id, span.parent_span_id))
                yield ReadableSpan(
                    span.name,
                    SpanContext(trace_id, own, False),
                    SpanContext(trace_id, parent, False) if parent else None,
                    Resource(attributes(group.resource)),
                    attributes(span),
                    [Event(event.name, attributes(event), event.time_unix_nano) for event in span.events],
                    kind=SpanKind(span.kind - 1),
                    status=Status(StatusCode(span.status.code), span.status.message or None),
                    start_time=span.start_time_unix_nano,
                    end_time=span.end_time_unix_nano,
                    instrumentation_scope=InstrumentationScope(scope.scope.name),
                )


@pytest.mark.parametrize("folder", FOLDERS or [CAPTURES], ids=lambda folder: folder.name)
def test_a_capture_loses_its_words_and_keeps_its_figures(folder, instrument, receiver, api):
    sending = instrument()
    for file in sorted(folder.glob("[0-9]*")):
        for span in ended_spans(read_request(file)):
            sending.on_end(span)
    assert sending.flush()
    assert [words for words in WORDS if words in b"".join(receiver.bodies)] == []

    for body in receiver.bodies:
        api.post("/v1/traces", content=body, headers={"Content-Type": "application/x-protobuf"}).raise_for_status()
    for expected in json.loads((folder / "expected.json").read_text())["traces"]:
        trace = api.get(f"/api/traces/{expected['trace_id']}").json()["trace"]
        assert [trace[name] for name in FIGURES] == [expected[name] for name in FIGURES]
        for part in ("input", "cached_input", "output"):
            assert (trace["tokens"][part] or None) == (expected[f"{part}_tokens"] or None)
        if trace["llm_calls"]:
            assert trace["capture_hint"]["library"] == "pilothouse.instrument"
