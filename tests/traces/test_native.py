import uuid

import pytest

from tests.support.spans import listed, read, said

NOW = "2027-01-04T09:00:02Z"


def renewal(trace_id, **tokens):
    root = {"span_id": "a1", "name": "Loans.renew", "type": "root", "status": "OK", "duration_ms": 1800.0}
    root |= {"start_time": "2027-01-04T18:00:00.2+09:00", "tokens": tokens}
    root["attributes"] = {"agent.class": "Loans", "agent.action": "renew", "agent.version": "ab12"}
    child = {"parent_span_id": "a1", "start_time": "2027-01-04T09:00:00.3Z", "duration_ms": 100}
    attributes = {
        "prompt": {"llm.instructions": "Be brief", "llm.prompt": "Renew it"},
        "tool": {"tool.arguments": '{"isbn": 42}', "tool.result": "ok"},
        "llm": {"llm.provider": "ollama", "llm.model": "qwen3:8b", "llm.completion": "Renewed."},
    }
    spans = [
        child | {"span_id": f"s{n}", "type": kind, "name": "tool.renew", "attributes": attributes[kind]}
        for n, kind in enumerate(attributes)
    ]
    spans[-1] |= {"tokens": tokens, "start_time": "2027-01-04T09:00:01Z"}
    return {"trace_id": trace_id, "service_name": "library", "timestamp": NOW, "spans": [root, *spans]}


def test_a_native_trace(any_api):
    trace_id = str(uuid.uuid4())
    body = {"sdk": {"name": "demo"}, "traces": [renewal(trace_id, input=310, output=42, thinking=8, total=1)]}
    for _ in range(2):
        reply = any_api.post("/api/traces", json=body)
        assert (reply.status_code, reply.content) == (202, b"")
    trace = read(any_api, trace_id)
    assert [trace[key] for key in ("trace_id", "agent", "action", "service", "release", "model", "cost")] == [
        *(trace_id, "Loans", "renew", "library", "ab12", "qwen3:8b", 0)
    ]
    assert (trace["timestamp"], trace["duration_ms"]) == ("2027-01-04T09:00:00.200000Z", 1800)
    assert [trace["tokens"][part] for part in ("input", "output", "reasoning")] == [310, 50, 8]
    assert [content for _, content in said(trace)] == ["Be brief", "Renew it", "", "ok", "Renewed."]
    assert ([span["type"] for span in trace["spans"]], trace["sdk_info"]) == (
        ["root", "prompt", "tool", "llm"],
        {"name": "demo"},
    )


def test_there_is_no_silent_cap_and_a_bad_trace_costs_only_itself(api):
    traces = [renewal(uuid.uuid4().hex) for _ in range(150)]
    reply = api.post("/api/traces", json={"traces": [{"trace_id": "x"}, "text", *traces]})
    assert (reply.status_code, reply.json()["rejected"]) == (202, 2)
    assert "trace 1: 'timestamp' is required" in reply.json()["reason"]
    assert len(listed(api, per_page=500)) == 150
    assert api.post("/api/traces", json={"traces": []}).status_code == 202


def post(api, *spans):
    return api.post("/api/traces", json={"traces": [{"trace_id": "run-42", "timestamp": NOW, "spans": spans}]})


@pytest.mark.parametrize(("timed", "began"), [("root", "08:59:57"), ("child", "08:59:57"), (None, "09:00:01")])
def test_spans_with_no_start_begin_with_their_root(api, timed, began):
    spans = {"child": {"parent_span_id": "a", "duration_ms": 400}, "root": {"span_id": "a", "duration_ms": 1000}}
    if timed:
        spans[timed]["start_time"] = "2027-01-04T08:59:57Z"
    post(api, *spans.values())
    trace = read(api, "run-42")
    assert (trace["timestamp"][11:19], trace["duration_ms"]) == (began, 1000)
    assert [(span["start"], span["duration"]) for span in trace["spans"]] == [(0, 1000), (0, 400)]


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"duration_ms": "n/a"}, "duration_ms"),
        ({"duration_ms": -5}, "duration_ms"),
        ({"tokens": {"input": "1,200"}}, "tokens.input"),
        ({"tokens": 1200}, "tokens"),
        ({"status": "FAILED"}, "status"),
        ({"attributes": ["a"]}, "attributes"),
    ],
)
def test_a_field_that_cannot_be_read_costs_its_span_and_is_named(api, fields, named):
    reply = post(api, fields, {"status": "error", "duration_ms": "12", "tokens": {"input": "1200", "output": None}})
    assert reply.json()["rejected"] == 1
    assert reply.json()["reason"].startswith(f"span 1 of trace run-42: '{named}' must be")
    trace = read(api, "run-42")
    assert (trace["span_count"], trace["status"], trace["duration_ms"]) == (1, "error", 12)


@pytest.mark.parametrize("trace_id", ["run-42", "7C1E09D2-AA4B-4F0C-9D3E-5B6A71F20C44", "7c" * 16])
def test_ids_come_back_from_an_otlp_export(api, new_tenant, trace_id):
    api.post("/api/traces", json={"traces": [renewal(trace_id)]})
    before, exported = read(api, trace_id), api.get("/api/traces/export?format=otlp").json()
    for console in (api, new_tenant()):
        assert console.post("/v1/traces", json=exported).json() == {}
        assert listed(console) == [before["trace_id"]]
        ids = [(span["span_id"], span["parent_span_id"]) for span in read(console, trace_id)["spans"]]
        assert ids == [(span["span_id"], span["parent_span_id"]) for span in before["spans"]]
