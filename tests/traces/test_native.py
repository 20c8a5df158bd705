import uuid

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
