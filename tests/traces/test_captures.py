"""Real exports from instrumentation libraries, where that folder is beside the checkout."""

import json
import os
import random
from pathlib import Path

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.spans import PROTOBUF, metrics, page, read

FOLDER = Path(__file__).parents[3] / "shared" / "otlp"
CAPTURES = sorted(path.parent for path in FOLDER.glob("*/expected.json"))
ERROR_CLASSES = {"rate_limit": "429 rate limit", None: None}

pytestmark = pytest.mark.skipif(not CAPTURES and not os.environ.get("CI"), reason="The captures are not here.")


def test_the_captures_are_here():
    assert CAPTURES


def bodies(capture):
    return [path.read_bytes() for path in sorted(capture.glob("[0-9]*"))]


def span_by_span(body):
    if body.startswith(b"{"):
        for group in json.loads(body)["resourceSpans"]:
            for scoped in group["scopeSpans"]:
                for span in scoped["spans"]:
                    yield json.dumps({"resourceSpans": [group | {"scopeSpans": [scoped | {"spans": [span]}]}]}).encode()
        return
    for group in ExportTraceServiceRequest.FromString(body).resource_spans:
        for scoped in group.scope_spans:
            for span in scoped.spans:
                request = ExportTraceServiceRequest()
                request.resource_spans.add(resource=group.resource).scope_spans.add(scope=scoped.scope, spans=[span])
                yield request.SerializeToString()


def post(api, requests):
    for body in requests:
        headers = {"Content-Type": "application/json"} if body.startswith(b"{") else PROTOBUF
        assert api.post("/v1/traces", content=body, headers=headers).status_code == 200


def as_expected(trace):
    def text(role, messages):
        return next(
            (message["content"] for message in messages if message["role"] == role and message["content"]), None
        )

    knows_tools = trace["messages"] or not trace["llm_calls"]
    return {
        **{key: trace[key] for key in ("trace_id", "span_count", "status", "agent", "model", "llm_calls")},
        "tool_calls": [call["name"] for call in trace["tool_calls"]] if knows_tools else None,
        "tool_errors": sum(call["error"] is not None for call in trace["tool_calls"]) if knows_tools else None,
        **{f"{part}_tokens": trace["tokens"][part] for part in ("input", "cached_input", "output")},
        "user_text": text("user", trace["messages"]),
        "answer_text": text("assistant", trace["messages"][::-1]),
        "error_type": trace["error_class"],
    }


@pytest.mark.parametrize("capture", CAPTURES, ids=lambda path: path.name)
def test_a_capture_reads_right_in_any_order_and_when_sent_twice(capture, any_api, new_tenant):
    post(any_api, bodies(capture))
    scattered = new_tenant(any_api.database)
    singles = [single for body in bodies(capture) for single in span_by_span(body)] * 2
    random.Random(capture.name).shuffle(singles)
    post(scattered, singles + bodies(capture))

    for expected in json.loads((capture / "expected.json").read_text())["traces"]:
        trace = read(any_api, expected["trace_id"])
        assert as_expected(trace) == expected | {"error_type": ERROR_CLASSES[expected["error_type"]]}
        assert read(scattered, expected["trace_id"]) == trace
        assert trace["input_preview"] == expected["user_text"]
        assert trace["tool_call_count"] == len(trace["tool_calls"])
        if expected["answer_text"]:
            assert [message["role"] for message in trace["messages"]][:4] == ["system", "user", "assistant", "tool"]
            assert trace["tool_calls"][0]["arguments"] == {"order_id": "1042"}
            assert trace["tool_calls"][0]["result"]["tracking"] == "parcel-7731"
            assert [row["trace_id"] for row in page(scattered, q="parcel-7731 friday")["traces"]] == [trace["trace_id"]]
    assert metrics(scattered, hours=720)["totals"] == metrics(any_api, hours=720)["totals"]
