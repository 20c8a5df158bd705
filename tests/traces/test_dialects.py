"""The same run, told in each library's words."""

import json

import pytest

from tests.support.spans import Trace, any_value, read, said, send, stored, turn

ARGUMENTS, RESULT = '{"isbn": "42"}', '{"due": "Monday"}'
CALL = {"id": "c1", "type": "function", "function": {"name": "renew", "arguments": ARGUMENTS}}
CHAT = [
    {"role": "user", "content": "Renew it"},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c1", "content": RESULT},
    {"role": "assistant", "content": "Renewed."},
]
PARTS = [
    turn("user", "Renew it"),
    {"role": "assistant", "parts": [{"type": "tool_call", "id": "c1", "name": "renew", "arguments": {"isbn": "42"}}]},
    {"role": "user", "parts": [{"type": "tool_call_response", "id": "c1", "result": RESULT}]},
    turn("assistant", "Renewed."),
]
ANTHROPIC = [
    {"role": "user", "content": [{"type": "text", "text": "Renew it"}]},
    {"role": "assistant", "content": [{"type": "tool_use", "id": "c1", "name": "renew", "input": {"isbn": "42"}}]},
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": RESULT}]},
    {"role": "assistant", "content": [{"type": "text", "text": "Renewed."}]},
]
RESPONSES = [
    {"role": "user", "content": [{"type": "input_text", "text": "Renew it"}]},
    {"type": "function_call", "call_id": "c1", "id": "fc_1", "name": "renew", "arguments": ARGUMENTS},
    {"type": "function_call_output", "call_id": "c1", "output": RESULT},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Renewed."}]},
]
GEMINI = [
    {"role": "user", "parts": [{"text": "Renew it"}]},
    {"role": "model", "parts": [{"function_call": {"id": "c1", "name": "renew", "args": {"isbn": "42"}}}]},
    {"role": "user", "parts": [{"function_response": {"id": "c1", "name": "renew", "response": RESULT}}]},
    {"role": "model", "parts": [{"text": "Renewed."}]},
]
BEDROCK = [
    [{"text": "Renew it"}],
    [{"toolUse": {"toolUseId": "c1", "name": "renew", "input": {"isbn": "42"}}}],
    [{"toolResult": {"toolUseId": "c1", "content": [{"text": RESULT}]}}],
    [{"text": "Renewed."}],
]
VERCEL = [
    CHAT[0],
    {
        "role": "assistant",
        "content": [{"type": "tool-call", "toolCallId": "c1", "toolName": "renew", "input": ARGUMENTS}],
    },
    {
        "role": "tool",
        "content": [{"type": "tool-result", "toolCallId": "c1", "output": {"type": "text", "value": RESULT}}],
    },
]


def flat(prefix, value):
    if not isinstance(value, dict | list):
        return {prefix: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: leaf for name, item in items for key, leaf in flat(f"{prefix}.{name}", item).items()}


def conventions(turns):
    return lambda n: {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "gpt-4o",
        "gen_ai.usage.input_tokens": 50,
        "gen_ai.usage.output_tokens": 5,
        "gen_ai.input.messages": json.dumps(turns[:n]),
        "gen_ai.output.messages": json.dumps([turns[n]]),
    }


def openinference(n):
    turns = [
        {"message": each | {"tool_calls": [{"tool_call": c} for c in each.get("tool_calls", [])]}} for each in CHAT
    ]
    own = {"openinference.span.kind": "LLM", "llm.model_name": "gpt-4o"}
    own |= {"llm.token_count.prompt": 50, "llm.token_count.completion": 5}
    return own | flat("llm.input_messages", turns[:n]) | flat("llm.output_messages", [turns[n]])


def older_openllmetry(n):
    turns = [
        each | {"tool_calls": [{"id": "c1", **c["function"]} for c in each.get("tool_calls", [])]} for each in CHAT
    ]
    own = {"llm.request.type": "chat", "gen_ai.request.model": "gpt-4o"}
    own |= {"gen_ai.usage.prompt_tokens": 50, "gen_ai.usage.completion_tokens": 5}
    return own | flat("gen_ai.prompt", turns[:n]) | flat("gen_ai.completion", [turns[n]])


def vercel(n):
    own = {"ai.operationId": "ai.streamText.doStream", "ai.model.id": "gpt-4o", "ai.model.provider": "openai.chat"}
    own |= {"ai.usage.inputTokens": 50, "ai.usage.outputTokens": 5, "ai.prompt.messages": json.dumps(VERCEL[:n])}
    calls = json.dumps([{"toolCallId": "c1", "toolName": "renew", "input": ARGUMENTS}])
    return own | ({"ai.response.toolCalls": calls} if n == 1 else {"ai.response.text": "Renewed."})


def langfuse(n):
    fields = {"type": "generation", "model.name": "gpt-4o", "usage_details": '{"input": 50, "output": 5}'}
    fields |= {"input": json.dumps({"messages": CHAT[:n]}), "output": json.dumps(CHAT[n])}
    return flat("langfuse.observation", fields)


def logfire(n):
    usage = {"prompt_tokens": 50, "completion_tokens": 5}
    request, response = {"model": "gpt-4o", "messages": CHAT[:n]}, {"message": CHAT[n], "usage": usage}
    return {"request_data": json.dumps(request), "response_data": json.dumps(response)}


def litellm(n):
    usage = {"prompt_tokens": 50, "completion_tokens": 5}
    fields = {"messages": repr(CHAT[:n]), "choices": repr([{"message": CHAT[n]}]), "usage": repr(usage)}
    return flat("llm.openai", fields | {"model": "gpt-4o"})


def check(trace):
    assert said(trace) == [("user", "Renew it"), ("assistant", ""), ("tool", RESULT), ("assistant", "Renewed.")]
    [call] = trace["tool_calls"]
    assert (call["name"], call["arguments"], call["result"]) == ("renew", {"isbn": "42"}, {"due": "Monday"})
    assert (trace["model"], trace["provider"], trace["llm_calls"], trace["tool_call_count"]) == (
        "gpt-4o",
        "openai",
        2,
        1,
    )
    assert (trace["tokens"]["input"], trace["tokens"]["output"], trace["capture_hint"]) == (100, 10, None)


SHAPES = {"parts": PARTS, "chat": CHAT, "anthropic": ANTHROPIC, "responses": RESPONSES, "gemini": GEMINI}
DIALECTS = {name: conventions(turns) for name, turns in SHAPES.items()}
DIALECTS |= {each.__name__: each for each in (openinference, older_openllmetry, vercel, langfuse, logfire, litellm)}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_dialect_reads_as_the_same_run(api, dialect):
    trace = Trace()
    root = trace.span("handle", took=5)
    for n in (1, 3):
        trace.span("raw_gen_ai_request" if dialect == "litellm" else "call", DIALECTS[dialect](n), root, at=n)
    check(stored(api, trace))


def test_messages_as_span_events(api):
    trace = Trace()
    for n in (1, 3):
        roles = zip(("user", "assistant", "tool"), BEDROCK[:n], strict=False)
        events = [(f"gen_ai.{role}.message", {"content": json.dumps(blocks)}) for role, blocks in roles]
        events.append(("gen_ai.choice", {"message": json.dumps(BEDROCK[n])}))
        trace.chat(tokens=(50, 5), attributes={"gen_ai.system": "strands-agents"}, at=n, events=events)
    check(stored(api, trace))


@pytest.mark.parametrize("logs_first", [True, False])
def test_messages_as_log_records(any_api, logs_first):
    trace, records = Trace(), [{"body": {"stringValue": "An ordinary line"}}]
    for n in (1, 3):
        span = trace.chat(tokens=(50, 5), at=n)
        events = [(f"gen_ai.{each['role']}.message", each) for each in CHAT[:n]] + [
            ("gen_ai.choice", {"message": CHAT[n]})
        ]
        for place, (name, body) in enumerate(events):
            time_ns = int(span["startTimeUnixNano"]) + place
            ids = {"traceId": trace.id, "spanId": span["spanId"]}
            records.append({**ids, "eventName": name, "timeUnixNano": time_ns, "body": any_value(body)})
    if not logs_first:
        send(any_api, trace)
    for _ in range(2):
        assert any_api.post("/v1/logs", json={"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}).json() == {}
    if logs_first:
        assert any_api.get("/api/traces").json()["traces"] == []
        send(any_api, trace)
    check(read(any_api, trace))
    [row] = any_api.get("/api/traces", params={"q": "monday", "tool": "renew"}).json()["traces"]
    assert (row["span_count"], row["input_preview"], row["output_preview"]) == (2, "Renew it", "Renewed.")


@pytest.mark.parametrize(
    ("name", "attributes", "agent"),
    [
        ("invoke_agent loans", {"gen_ai.operation.name": "invoke_agent"}, "loans"),
        ("invoke_agent gpt-4o", {"gen_ai.operation.name": "invoke_agent", "gen_ai.request.model": "gpt-4o"}, None),
        ("create_agent loans", {"gen_ai.operation.name": "create_agent", "gen_ai.agent.name": "loans"}, None),
        ("loans.run", {"openinference.span.kind": "AGENT"}, "loans"),
        ("loans", {"openinference.span.kind": "CHAIN", "metadata": '{"lc_agent_name": "loans"}'}, "loans"),
        ("loans", {"langfuse.observation.type": "agent"}, "loans"),
        ("loans.agent", {"traceloop.span.kind": "agent", "traceloop.entity.name": "loans"}, "loans"),
        ("ai.generateText", {"ai.operationId": "ai.generateText", "ai.telemetry.functionId": "loans"}, "loans"),
    ],
)
def test_where_an_agents_name_is(api, name, attributes, agent):
    trace = Trace()
    trace.span(name, attributes)
    assert stored(api, trace)["agent"] == agent


@pytest.mark.parametrize(
    ("scope", "switch"),
    [
        ("opentelemetry.instrumentation.openai_v2", "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"),
        ("opentelemetry.instrumentation.openai.v1", "TRACELOOP_TRACE_CONTENT"),
        ("pydantic-ai", "include_content"),
        ("openinference.instrumentation.openai", "OPENINFERENCE_HIDE_INPUTS"),
        ("ai", "recordInputs"),
        ("gen_ai", "recordInputs"),
        ("gcp.vertex.agent", "=span_only"),
        ("opentelemetry.instrumentation.genai.langchain", "=span_only"),
    ],
)
def test_a_trace_without_messages_names_the_switch(api, scope, switch):
    assert switch in stored(api, simple_call(), scope=scope)["capture_hint"]["switch"]


def simple_call():
    trace = Trace()
    trace.chat()
    return trace
