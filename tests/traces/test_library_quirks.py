"""Ways of one library that its attribute names do not give away."""

import json

import pytest

from pilothouse.telemetry.exporter.bodies import is_body
from tests.support.spans import Trace, said, stored, turn

ASKED = {"role": "user", "content": "Renew it"}
CALL = {"id": "c1", "type": "function", "function": {"name": "renew", "arguments": '{"isbn": "42"}'}}
STORY = [("user", "Renew it"), ("assistant", ""), ("tool", "Monday"), ("assistant", "Renewed.")]


def asks(call_id):
    return {
        "role": "assistant",
        "parts": [{"type": "tool_call", "id": call_id, "name": "renew", "arguments": {"n": 1}}],
    }


def answers(call_id, *before):
    return {"role": "tool", "parts": [*before, {"type": "tool_call_response", "id": call_id, "response": "Monday"}]}


def two_calls(trace, call, result):
    trace.chat("Renew it", [call])
    trace.chat([turn("user", "Renew it"), call, result], "Renewed.", at=4)


def uses(shown):
    return [(call["name"], call["arguments"], call["result"], call["error"]) for call in shown["tool_calls"]]


@pytest.mark.parametrize(("text", "content"), [("Monday", "Monday"), ("or later", "Monday\nor later")])
def test_text_beside_a_tool_result_belongs_to_it(api, text, content):
    trace = Trace()
    two_calls(trace, asks("c1"), answers("c1", {"type": "text", "content": text}))
    assert said(stored(api, trace)) == [*STORY[:2], ("tool", content), STORY[3]]


@pytest.mark.parametrize(
    ("scope", "in_output", "on_span", "in_result"),
    [
        ("opentelemetry.instrumentation.openai.v1", "fc_1", None, "c1"),
        ("gcp.vertex.agent", "renew_0", "adk-1", "renew_0"),
        ("gcp.vertex.agent", "renew_0", "<not specified>", "renew_0"),
    ],
)
def test_a_call_under_two_ids_is_one_call(api, scope, in_output, on_span, in_result):
    trace = Trace()
    two_calls(trace, asks(in_output), answers(in_result))
    trace.tool("renew", '{"n": 1}', "Monday", on_span, at=2)
    shown = stored(api, trace, scope=scope)
    assert (said(shown), uses(shown)) == (STORY, [("renew", {"n": 1}, "Monday", None)])


def test_older_adk_counts_thoughts_only_in_the_raw_reply(api):
    counts = {"prompt_token_count": 50, "candidates_token_count": 5, "thoughts_token_count": 7, "total_token_count": 62}
    request = {"config": {"system_instruction": "Be kind"}, "contents": [{"role": "user", "parts": [{"text": "Hi"}]}]}
    raw = {
        "llm_request": request,
        "llm_response": {"usage_metadata": counts, "content": {"role": "model", "parts": []}},
    }
    trace = Trace()
    trace.chat(tokens=(50, 5), attributes={f"gcp.vertex.agent.{key}": json.dumps(raw[key]) for key in raw})
    shown = stored(api, trace, scope="gcp.vertex.agent")
    assert (shown["tokens"]["output"], said(shown)) == (12, [("system", "Be kind"), ("user", "Hi")])


@pytest.mark.parametrize(("at", "calls"), [(0.1, 1), (2, 2)])
def test_a_stream_seen_by_two_libraries_with_no_shared_id_is_one_call(api, at, calls):
    trace = Trace()
    trace.chat("Renew it", "Renewed.")
    trace.chat(attributes={"gen_ai.response.id": "r1"}, at=at)
    shown = stored(api, trace)
    assert (shown["llm_calls"], shown["tokens"]["input"]) == (calls, 100 * calls)


def test_a_logfire_stream_is_one_call_that_lasts_as_long_as_it_streamed(api):
    trace = Trace()
    root = trace.span("handle", took=5)
    request = {"request_data": json.dumps({"model": "gpt-4o", "messages": [ASKED]})}
    reply = {"message": {"role": "assistant", "content": "Renewed."}, "usage": {"prompt_tokens": 50}}
    trace.span("open", request | {"logfire.span_type": "span"}, root)
    log = {"logfire.span_type": "log", "duration": 3.0, "response_data": json.dumps(reply)}
    trace.span("streamed", request | log, root, at=4, took=0)
    shown = stored(api, trace, scope="logfire.openai")
    assert (shown["llm_calls"], shown["tokens"]["input"], said(shown)) == (1, 50, [STORY[0], STORY[3]])
    assert [(span["start"], span["duration"]) for span in shown["spans"] if span["type"] == "llm"] == [(1000, 3000)]


def test_logfire_lists_the_reply_as_the_end_of_the_history(api):
    events = [
        {"event.name": "gen_ai.user.message", **ASKED},
        {"event.name": "gen_ai.assistant.message", "tool_calls": [CALL]},
    ]
    trace = Trace()
    trace.chat(attributes={"logfire.span_type": "span", "events": json.dumps(events)})
    assert uses(stored(api, trace)) == [("renew", {"isbn": "42"}, None, None)]


def test_logfire_names_agents_and_tools_by_template(api):
    trace = Trace()
    root = trace.span("workflow", {"group_id": "s1"}, took=3)
    agent = trace.span("Agent run: {name!r}", {"name": "loans"}, root, took=3, error="429")
    step = trace.span("Turn {turn}", {"agent_name": "loans"}, agent)
    trace.span("Function: {name}", {"name": "renew", "input": '{"n": 1}', "output": "Monday"}, step)
    shown = stored(api, trace, scope="logfire.openai_agents")
    assert (shown["agent"], shown["conversation"], shown["error_class"]) == ("loans", "s1", "429 rate limit")
    assert uses(shown) == [("renew", {"n": 1}, "Monday", None)]


@pytest.mark.parametrize(("status", "outcome"), [("success", ("Monday", None)), ("error", (None, "Monday"))])
@pytest.mark.parametrize("library", ["openinference", "openllmetry", "langsmith"])
def test_a_langchain_tool_is_read_without_its_wrappers(api, library, status, outcome):
    message = {"type": "tool", "content": "Monday", "status": status}
    given = json.dumps({"inputs": {"n": 1}, "tags": [], "kwargs": {"color": "red"}})
    gave = json.dumps({"output": {"type": "constructor", "kwargs": message}, "kwargs": {}})
    attributes = {
        "openinference": {"input.value": '{"n": 1}', "output.value": json.dumps({"type": "tool", "data": message})},
        "openllmetry": {"traceloop.entity.name": "renew", "traceloop.entity.input": given}
        | {"traceloop.entity.output": gave, "gen_ai.tool.call.arguments": given, "gen_ai.tool.call.result": gave},
        "langsmith": {"gen_ai.prompt": '{"n": 1}', "gen_ai.completion": json.dumps({"output": message})},
    }
    trace = Trace()
    trace.span("renew", {"gen_ai.tool.name": "renew"} | attributes[library], trace.agent())
    shown = stored(api, trace)
    assert (shown["status"], uses(shown)) == ("ok", [("renew", {"n": 1}, *outcome)])


@pytest.mark.parametrize("text", ["Renewed.", ""])
def test_a_langchain_result_gives_its_message_or_nothing(api, text):
    message = {"type": "constructor", "kwargs": {"type": "ai", "content": text}}
    result = {"type": "LLMResult", "generations": [[{"text": text, "message": message}]]}
    counts = {"input_tokens": 100, "output_tokens": 10, "input_token_details": {"cache_read": 60}}
    trace = Trace()
    attributes = {"gen_ai.completion": json.dumps(result), "langsmith.metadata.usage_metadata": json.dumps(counts)}
    trace.chat("Renew it", attributes=attributes)
    shown = stored(api, trace)
    assert said(shown) == [STORY[0], STORY[3]][: 2 if text else 1]
    assert (shown["tokens"]["input"], shown["tokens"]["cached_input"]) == (100, 60)


@pytest.mark.parametrize("reply", ["ResponseItem(name='renew')", repr({"content": None, "tool_calls": [CALL]})])
def test_the_repr_of_a_reply_is_not_what_the_model_said(api, reply):
    trace = Trace()
    trace.chat("Renew it", reply)
    trace.tool("renew", '{"isbn": "42"}', "Monday", at=2)
    assert said(stored(api, trace, scope="opentelemetry.instrumentation.openai_agents")) == STORY[:3]


def test_a_hand_off_is_not_a_second_tool_call(api):
    trace = Trace()
    trace.chat("Renew it", [asks("c1")])
    trace.span("handoff to loans", {"openinference.span.kind": "TOOL"}, at=2)
    assert stored(api, trace)["tool_call_count"] == 1


def test_the_user_among_a_requests_parameters(api):
    trace = Trace()
    trace.chat(attributes={"llm.invocation_parameters": '{"user": "u1"}'})
    assert stored(api, trace)["user"] == "u1"


@pytest.mark.parametrize("key", ["raw_input", "response", "instructions"])
def test_a_copy_of_the_messages_under_a_plain_key_is_a_body(key):
    assert is_body(key, "Renew it")


def test_a_decorated_functions_answer_loses_its_json_quotes(api):
    trace = Trace()
    trace.agent(attributes={"traceloop.entity.output": json.dumps("Renewed.")})
    assert stored(api, trace)["output_preview"] == "Renewed."
