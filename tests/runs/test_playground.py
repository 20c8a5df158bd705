"""Opening a traced model call, and running a prompt on two models."""

import base64
import json
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilothouse import LocalOnly
from pilothouse.runs.playground.pairing import paired
from pilothouse.runs.playground.schemas import PromptCall, PromptMessage
from tests.support.agents import connect, new_agent, run
from tests.support.hosting import asgi_client, wsgi_client
from tests.support.model_server import ANSWER, Reply, in_turn
from tests.support.playground import compare, comparison, events_of
from tests.support.processes import wait_for
from tests.support.spans import Trace, send
from tests.traces.test_captures import CAPTURES, bodies, post

MINI = "openai:gpt-4o-mini"
LOOK_UP = {
    "name": "look_up",
    "description": "Finds an order.",
    "parameters": {"type": "object", "properties": {"order_id": {"type": "string"}}},
}


def open_call(http, trace, span):
    return http.get("/api/playground/call", params={"trace": trace, "span": span})


def traces(http):
    return http.get("/api/traces").json()["traces"]


def test_two_models_answer_and_each_leaves_a_trace_that_opens_again(any_api, model):
    connect(any_api, model)
    any_api.post(
        "/api/provider_keys", json={"provider": "anthropic", "base_url": model.url, "credential": "sk-made-up"}
    )
    prompt = {
        "instructions": "Be brief.",
        "tools": [LOOK_UP],
        "settings": {"temperature": 0.5, "max_tokens": 99},
        "response_format": {"type": "json_object"},
    }
    answers = compare(any_api, MINI, "anthropic:claude-haiku-4-5", **prompt)

    assert sorted(each.path for each in model.prompts) == ["/v1/chat/completions", "/v1/messages"]
    assert all(99 in each.body.values() and "Be brief." in str(each.body) for each in model.prompts)
    assert 0.5 in (each.body.get("temperature") for each in model.prompts)
    for answer in answers:
        [call] = answer["tool_calls"]
        assert (call["name"], json.loads(call["arguments"])) == ("look_up", {"order_id": "1042"})
        trace = any_api.get(f"/api/traces/{answer['trace_id']}").json()["trace"]
        assert (trace["source"], trace["status"], trace["model"]) == ("workbench", "ok", answer["model"])
        assert trace["tokens"]["input"] == answer["tokens"]["input"] == 1200
        assert trace["cost"] == pytest.approx(answer["cost"])
        assert answer["cost"] > 0

    opened = open_call(any_api, answers[0]["trace_id"], answers[0]["span_id"]).json()
    again = opened["prompt"]
    assert (again["instructions"], again["tools"], opened["notes"]) == ("Be brief.", [LOOK_UP], [])
    assert (again["settings"]["temperature"], again["settings"]["max_tokens"]) == (0.5, 99)
    assert again["response_format"]["type"] == "json_object"
    assert [message["content"] for message in again["messages"]] == ["Hello"]
    assert opened["original"]["tool_calls"][0]["name"] == "look_up"


def test_playground_traces_make_no_observed_agent(hosted, model):
    http = hosted(auth=LocalOnly())
    connect(http, model)
    compare(http, MINI)
    wait_for(lambda: "trace" in http.get("/api/events/poll", params={"after": 0}).text)
    assert http.get("/api/agents").json()["agents"] == []
    assert http.get("/api/metrics").status_code == 200


@pytest.mark.parametrize("capture", CAPTURES, ids=lambda capture: capture.name)
def test_each_librarys_calls_open_and_run_again(api, model, capture):
    connect(api, model)
    post(api, bodies(capture))
    trace = next(trace for trace in traces(api) if trace["llm_calls"])
    spans = api.get(f"/api/traces/{trace['trace_id']}").json()["trace"]["spans"]
    opened = [open_call(api, trace["trace_id"], span["span_id"]) for span in spans if span["type"] == "llm"]
    last = [reply.raise_for_status().json() for reply in opened][-1]
    if not trace["input_preview"]:
        assert "none of this call’s messages" in last["notes"][0]
        return
    [answer] = compare(api, MINI, **last["prompt"])
    assert answer["error"] is None
    sent = model.prompts[-1]
    assert trace["input_preview"][:20] in json.dumps(sent.body, ensure_ascii=False)
    assert bool(sent.tools) == bool(trace["tool_call_count"]) or trace["status"] == "error"


def test_only_a_model_call_of_ones_own_tenant_opens(api, new_tenant):
    trace = Trace()
    root = trace.agent()
    trace.chat(parent=root)
    trace.tool("look_up", parent=root)
    send(api, trace)
    trace_id = traces(api)[0]["trace_id"]
    by_type = {span["type"]: span["span_id"] for span in api.get(f"/api/traces/{trace_id}").json()["trace"]["spans"]}
    assert open_call(api, trace_id, by_type["tool"]).json()["code"] == "not_a_model_call"
    assert open_call(api, trace_id, "missing").status_code == 404
    assert open_call(new_tenant(), trace_id, by_type["llm"]).status_code == 404


def test_a_native_call_takes_its_prompt_from_the_span_beside_it(api):
    def span(id, type, second, attributes):
        times = {"start_time": f"2027-01-01T09:00:0{second}Z", "end_time": f"2027-01-01T09:00:0{second + 1}Z"}
        return {
            "span_id": id,
            "parent_span_id": None if type == "root" else "r",
            "name": id,
            "type": type,
            **times,
            "attributes": attributes,
        }

    asked = {
        "prompt.input.instructions": "Be brief.",
        "prompt.input.messages": json.dumps([{"role": "user", "content": "Hello"}]),
        "prompt.input.tools": json.dumps([LOOK_UP]),
    }
    said = {"llm.provider": "ollama", "llm.model": "qwen3:8b", "llm.output.message": "Hi."}
    spans = [span("r", "root", 0, {}), span("p", "prompt", 0, asked), span("l", "llm", 1, said)]
    api.post("/api/traces", json={"traces": [{"trace_id": "t1", "timestamp": "2027-01-01T09:00:02Z", "spans": spans}]})
    opened = open_call(api, "t1", "l").json()
    prompt = opened["prompt"]
    assert (prompt["instructions"], prompt["tools"]) == ("Be brief.", [LOOK_UP])
    assert [message["content"] for message in prompt["messages"]] == ["Hello"]
    assert (opened["original"]["text"], opened["original"]["provider"]) == ("Hi.", "ollama")


def test_a_runs_own_model_call_opens(api, model):
    connect(api, model)
    model.script = in_turn(Reply(tool_calls=[("calculate", {"expression": "6 * 7"})]), Reply("42"))
    agent = new_agent(api, instructions="Count.", tools=["code"], model_config={"max_tokens": 77})
    done = run(api, agent, "What is 6 times 7?")
    wait_for(lambda: [trace for trace in traces(api) if trace["complete"]])
    last = api.get(f"/api/traces/{done['trace_id']}").json()["trace"]["spans"][-1]
    opened = open_call(api, done["trace_id"], last["span_id"]).json()
    compare(api, MINI, **opened["prompt"])
    assert model.prompts[2].body == model.prompts[1].body
    assert opened["original"]["text"] == "42"


def test_an_image_goes_to_the_model_again_from_its_trace(api, new_tenant, model):
    connect(api, model)
    image = base64.b64encode(b"\x89PNG" + bytes(range(256)) * 20).decode()
    message = {"role": "user", "content": "What is this?", "files": [{"url": f"data:image/png;base64,{image}"}]}
    [first] = compare(api, MINI, messages=[message])
    prompt = open_call(api, first["trace_id"], first["span_id"]).json()["prompt"]
    assert prompt["messages"][0]["files"][0]["url"].startswith("api/traces/")
    compare(api, MINI, **prompt)
    assert image in str(model.prompts[1].body)
    assert new_tenant().post("/api/playground/runs", json=comparison(MINI, **prompt)).status_code == 404


@pytest.mark.parametrize("served", [asgi_client, wsgi_client])
def test_text_arrives_while_the_model_writes_and_leaving_stops_the_call(new_console, model, served):
    console, pause = new_console(auth=LocalOnly()), threading.Event()
    model.script = in_turn(Reply(ANSWER, pause=pause))
    with served(console.wsgi if served is wsgi_client else console) as http:
        connect(http, model)
        with http.stream("POST", "/api/playground/runs", json=comparison(MINI)) as reply:
            first = next(events_of(reply))
        assert first["type"] == "text"
        assert ANSWER.startswith(first["text"])
        [trace] = wait_for(lambda: traces(http))
        assert ANSWER.startswith(trace["output_preview"])
        assert trace["output_preview"] != ANSWER
    pause.set()


def test_one_model_retries_and_fails_while_the_other_answers(api, model):
    connect(api, model)
    failing = in_turn(Reply("Slow down.", status=429, retry_after=0), Reply("No such model.", status=404))
    model.script = lambda prompt: failing(prompt) if prompt.body["model"] == "typo" else Reply(ANSWER)
    events = list(events_of(api.post("/api/playground/runs", json=comparison("openai:typo", MINI))))
    retrying, failed = (event for event in events if event["index"] == 0)
    assert "Trying again" in retrying["text"]
    assert failed["answer"]["code"] == "unknown_model"
    assert [event for event in events if event["index"] == 1][-1]["answer"]["text"] == ANSWER
    assert sorted(trace["status"] for trace in traces(api)) == ["error", "ok"]


def test_a_secret_reaches_neither_the_model_nor_the_page_nor_the_trace(api, model):
    connect(api, model)
    secret = "sk-made-up-for-tests"
    model.script = in_turn(Reply(f"It is {secret} now.", [("look_up", {"key": secret})], chunk_seconds=0.02))
    reply = api.post("/api/playground/runs", json=comparison(MINI, instructions=f"The key is {secret}\x00."))
    assert secret not in json.dumps(model.prompts[0].body)
    assert secret not in reply.text
    answer = list(events_of(reply))[-1]["answer"]
    assert answer["text"] == "It is [REDACTED] now."
    assert secret not in api.get(f"/api/traces/{answer['trace_id']}").text


def test_the_switch_the_permission_and_the_quota_hold(hosted, model):
    refusals = {
        403: {"execution_enabled": False},
        402: {"quota_checker": lambda tenant, kind: kind != "execution"},
    }
    for status, options in refusals.items():
        http = hosted(auth=LocalOnly(), **options)
        connect(http, model)
        assert http.post("/api/playground/runs", json=comparison(MINI)).status_code == status
    assert model.prompts == []

    used = []
    http = hosted(auth=LocalOnly(), usage_recorder=lambda tenant, kind, amount: used.append(kind))
    connect(http, model)
    compare(http, MINI, MINI)
    assert used == ["execution", "execution"]


@pytest.mark.parametrize(
    ("prompt", "cause"),
    [
        ({"messages": [{"role": "user", "content": " "}]}, "user message"),
        ({"tools": [LOOK_UP, LOOK_UP]}, "same name"),
        ({"settings": {"temperature": 9}}, "temperature"),
        ({"messages": [{"role": "user", "files": [{"url": "https://example.com/a.png"}]}]}, "not fetched"),
        ({"messages": [{"role": "user", "files": [{"url": "data:image/png;base64,é"}]}]}, "damaged"),
    ],
)
def test_a_bad_prompt_is_refused_with_its_cause(api, prompt, cause):
    reply = api.post("/api/playground/runs", json=comparison(MINI, **prompt))
    assert reply.status_code == 422
    assert cause in reply.json()["error"]


IDS = st.sampled_from(["", "a", "b", "call_1"])
MESSAGES = st.builds(
    PromptMessage,
    role=st.sampled_from(["user", "assistant", "tool"]),
    content=st.sampled_from(["", "text"]),
    tool_calls=st.lists(st.builds(PromptCall, id=IDS, name=st.sampled_from("xy")), max_size=3),
    tool_call_id=st.none() | IDS,
)


@given(st.lists(MESSAGES, max_size=8))
def test_whatever_was_traced_or_deleted_each_call_gets_one_result(messages):
    result, waiting, seen = paired(messages), set(), []
    for message in result:
        if message.role == "tool":
            waiting.remove(message.tool_call_id)
        else:
            assert not waiting
            waiting = {call.id for call in message.tool_calls}
            seen += [call.id for call in message.tool_calls]
    assert not waiting
    assert len(seen) == len(set(seen))
    assert sum(each.content == "text" for each in result) == sum(each.content == "text" for each in messages)
