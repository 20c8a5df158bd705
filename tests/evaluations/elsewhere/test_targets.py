import asyncio
import json
from unittest.mock import AsyncMock

import pytest
from opentelemetry import trace

from pilothouse.core.errors import Misconfigured
from pilothouse.evaluations.elsewhere import waiting
from pilothouse.telemetry.spans import Origin, Span
from tests.support.agents import new_agent
from tests.support.local_server import Answer
from tests.support.processes import wait_for
from tests.support.replays import replay
from tests.support.spans import Trace, listed, metrics, read, send
from tests.support.target import ANSWER, TargetServer, give_target, observed

KEY = "made-up-key-5821-of-the-app"
EXPECTED = waiting.Expected("ours", 1, ANSWER)
LOOK_UP = {"key": "where", "prompt": "Where is 1042?", "expect": {"tools": ["look_up_order"]}}


@pytest.fixture
def desk(api):
    with TargetServer(api) as server:
        server.agent = observed(api)
        give_target(api, server.agent, f"{server.url}/answer", Authorization=f"Bearer {KEY}").raise_for_status()
        server.path = f"/api/agents/{server.agent['id']}/target"
        yield server


def span(id, parent_id, kind=1):
    return Span("trace", id, parent_id, id, kind, 1, 2, 0, "", {}, Origin({}))


def anyone(request):
    return "someone"


def test_a_replay_takes_tools_tokens_and_cost_from_late_spans_and_is_no_traffic(api, desk):
    desk.late = 0.3
    history = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    scenario = LOOK_UP | {"history": history, "follow_ups": ["And 1043?"], "stubs": {"look_up_order": "Monday"}}
    run = replay(api, desk.agent, [scenario | {"follow_ups": []}], compare_models=["gpt-4o-mini"])
    (result,), (request,) = run["results"], desk.requests
    assert (result["status"], result["answer"]) == ("passed", ANSWER)
    assert [(call["name"], call["arguments"]) for call in result["tool_calls"]] == [
        ("look_up_order", {"order_id": 1042})
    ]
    assert (result["input_tokens"], result["output_tokens"], result["cost_source"]) == (100, 10, "estimated")
    assert result["cost"] == pytest.approx(100 * 0.15e-6 + 10 * 0.6e-6)
    assert request["messages"] == [*history, {"role": "user", "content": "Where is 1042?"}]
    assert (request["model"], request["stubs"][0]["result"]) == ("gpt-4o-mini", "Monday")
    assert request["headers"]["Authorization"] == f"Bearer {KEY}"
    stored = read(api, result["trace_id"])
    assert (stored["source"], stored["agent"], stored["span_count"]) == ("evaluation", "desk", 4)
    assert listed(api, **{"attr.eval.run_id": run["id"]}) == [result["trace_id"]]
    assert metrics(api)["totals"]["requests"] == 1

    desk.late = 0
    (result,) = replay(api, desk.agent, [scenario])["results"]
    assert (len(result["tool_calls"]), result["input_tokens"]) == (2, 200)
    assert [each["content"] for each in desk.requests[-1]["messages"][-2:]] == [ANSWER, "And 1043?"]


def test_spans_that_come_before_the_reply_are_no_traffic_and_register_nothing(api, desk):
    desk.replies = [Answer(500, b"It broke")]
    trace_id = api.post(f"{desk.path}/test").json()["trace_id"]
    early = Trace(0, "00000000" + trace_id[8:])
    early.agent("stray")
    send(api, early)
    observed(api, agent="later")
    assert read(api, early)["source"] == "evaluation"
    agents = wait_for(lambda: (seen := api.get("/api/agents").json()["agents"])[1:] and seen)
    assert {agent["name"] for agent in agents} == {"desk", "later"}


def test_a_target_that_calls_no_tool_is_held_to_the_expectation(api, desk):
    desk.tools = []
    assert replay(api, desk.agent, [LOOK_UP])["results"][0]["fault"] == "expected_tool_not_called"


def test_the_tools_of_a_silent_target_are_not_guessed(hosted, monkeypatch):
    monkeypatch.setattr(waiting, "PATIENCE_SECONDS", 0.2)
    http = hosted(auth=anyone)
    with TargetServer(http) as server:
        server.late, agent = None, observed(http)
        give_target(http, agent, server.url)
        results = replay(http, agent, [LOOK_UP, {"key": "plain", "prompt": "Hello"}])["results"]
        unknown, plain = sorted(results, key=lambda result: result["scenario_key"], reverse=True)
        assert (plain["status"], unknown["fault"]) == ("passed", "run_error")
        assert "none of its spans came back" in unknown["error"]
        assert "traceparent" in unknown["recommendation"]
        for calls, fault in ((["look_up_order"], None), ([], "expected_tool_not_called")):
            server.replies = [Answer(200, json.dumps({"output": ANSWER, "tool_calls": calls}).encode())]
            assert replay(http, agent, [LOOK_UP])["results"][0].get("fault") == fault


def test_a_silent_target_is_waited_for_once_unless_its_spans_turn_up(monkeypatch):
    monkeypatch.setattr(waiting, "PATIENCE_SECONDS", 0.05)
    listener, first = waiting.Listener(), []

    def looks_for(spans):
        read = AsyncMock(side_effect=lambda: spans)
        asyncio.run(listener.wait(read, EXPECTED))
        return read.await_count

    assert looks_for(first) > 1
    assert looks_for([]) == 1
    first.append(span("late", "ours"))
    assert looks_for([]) > 1


def test_a_span_whose_parent_is_in_a_later_batch_keeps_the_wait_open(monkeypatch):
    monkeypatch.setattr(waiting, "_PARTS_SECONDS", 0)
    part = [span("tool", "server")]
    whole = [*part, span("server", "ours", kind=2)]
    read = AsyncMock(side_effect=[[], part, part, whole])
    assert asyncio.run(waiting.Listener().wait(read, EXPECTED)) == whole


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (Answer(307, headers={"Location": "/elsewhere"}), "redirects to /elsewhere"),
        (Answer(401, f"Bad key {KEY}".encode()), "status 401. Bad key ["),
        (Answer(200, b"<html>\x00"), "this one sent: <html>"),
        (Answer(200, b'{"answer": "Hi"}'), 'this one sent: {"answer"'),
        (Answer(200, b"[" * 100_000), "this one sent: [[["),
        (Answer(200, b'{"output": %s%s}' % (b"[" * 400, b"]" * 400)), "this one sent: {"),
        (Answer(200, iter(lambda: b" " * 65_536, None)), "larger than 2 MiB"),
    ],
)
def test_a_bad_reply_is_named(api, desk, answer, said):
    desk.replies = [answer]
    test = api.post(f"{desk.path}/test").json()
    assert (test["ok"], len(desk.requests)) == (False, 1)
    assert said in test["error"]
    assert read(api, test["trace_id"])["status"] == "error"


def test_a_throttled_target_is_asked_again(api, desk):
    desk.replies = [Answer(429, headers={"Retry-After": "0"})]
    assert replay(api, desk.agent, [LOOK_UP])["results"][0]["status"] == "passed"


def test_credentials_stay_hidden_and_with_their_host(any_api):
    agent = observed(any_api)
    path = f"/api/agents/{agent['id']}/target"
    with TargetServer(any_api) as server:
        saved = give_target(any_api, agent, f"{server.url}/a?token={KEY}-2", **{"x-api-key": KEY})
        assert KEY not in saved.text + any_api.get(path).text
        assert saved.json()["target"]["header_names"] == ["X-Api-Key"]
        assert give_target(any_api, agent, saved.json()["target"]["url"]).json() == saved.json()
        test = any_api.post(f"{path}/test", json={"prompt": "Hi"}).json()
        assert (test["output"], test["traced"], test["tools_called"]) == (ANSWER, True, ["look_up_order"])
        assert (server.requests[0]["path"], server.requests[0]["headers"]["X-Api-Key"]) == (f"/a?token={KEY}-2", KEY)
        # The same listener, by a name that this console does not allow.
        other = server.url.replace("127.0.0.1", "localhost")
        assert "Enter X-Api-Key again" in give_target(any_api, agent, other).json()["error"]
        give_target(any_api, agent, other, **{"X-Api-Key": None}).raise_for_status()
        assert "private address" in any_api.post(f"{path}/test").json()["error"]
        assert len(server.requests) == 1
    any_api.delete(path).raise_for_status()
    assert (any_api.get(path).json(), any_api.post(f"{path}/test").json()["code"]) == ({"target": None}, "no_target")


def test_deleting_the_agent_deletes_its_secrets(api, desk):
    api.delete(f"/api/agents/{desk.agent['id']}").raise_for_status()
    with api.platform.database.read(api.tenant_id) as session:
        assert api.platform.vault.names(session, "") == []


def test_only_an_observed_agent_takes_a_target_and_only_a_web_address(api):
    assert give_target(api, observed(api), "file:///answer").status_code == 422
    assert "runs this agent itself" in give_target(api, new_agent(api), "https://agent.test/").json()["error"]


def test_a_function_runs_in_the_replays_trace(hosted):
    http = hosted(auth=anyone)

    async def answer(prompt, model):
        context = trace.get_current_span().get_span_context()
        own = Trace(0, f"{context.trace_id:032x}")
        parent = {"spanId": f"{context.span_id:016x}"}
        own.tool("look_up_order", parent=parent, took=0.001, error="No such order")
        own.chat(prompt, ANSWER, model=model, parent=parent, took=0.002)
        await asyncio.to_thread(send, http, own)
        return ANSWER

    http.console.add_target("shop-desk", answer)
    agent = observed(http)
    (result,) = replay(http, agent, [LOOK_UP])["results"]
    assert (result["fault"], result["tool_calls"][0]["detail"]) == ("tool_error", "No such order")
    assert http.get(f"/api/agents/{agent['id']}/target").json()["target"]["function"].endswith(".answer")
    assert give_target(http, agent, "https://agent.test/").json()["code"] == "declared_target"
    with pytest.raises(Misconfigured, match="has a target already"):
        http.console.add_target("shop-desk", print)


def test_a_target_that_hangs_is_given_up_on(hosted):
    http = hosted(auth=anyone, run_max_time=0.2)

    async def hang(prompt):
        await asyncio.sleep(60)

    http.console.add_target("desk", hang)
    assert "timed out after 0.2 seconds" in replay(http, observed(http), ["Hello"])["results"][0]["error"]
