"""A replay changes nothing unasked, and gives no approval that its scenario does not script."""

import json

import pytest

from tests.support.agents import agent_named, calling, run
from tests.support.model_server import Reply
from tests.support.replays import finished, last_words, new_suite, replay, start_suite
from tests.support.spans import Trace, send

KINDS = pytest.mark.parametrize("kind", ["Configured", "Pydantic"])


def by_key(run):
    return {result["scenario_key"]: result for result in run["results"]}


@KINDS
def test_a_tool_that_changes_something_is_stubbed_or_live_before_a_run_starts(shop, model, kind):
    model.script = calling(("notify", {"channel": "sms"}), ("look_up", {"order_id": 7}))
    agent = agent_named(shop, kind)
    refused = shop.post(
        "/api/evaluations", json={"evaluation": {"agent_id": agent["id"], "name": "a", "scenarios": ["Hi"]}}
    )
    assert (refused.status_code, refused.json()["code"]) == (422, "side_effects")
    assert "notify, refund" in refused.json()["error"]
    assert shop.get("/api/evaluations").json()["evaluations"] == []

    stubs = [
        {"tool": "notify", "arguments": {"channel": "mail"}, "result": "mailed"},
        {"tool": "notify", "arguments": {"channel": "sms"}, "result": "texted"},
        {"tool": "look_up", "arguments": {"order_id": 8}, "result": "another order"},
    ]
    scenarios = [{"key": "own", "prompt": "Hi", "stubs": stubs}, {"key": "plain", "prompt": "Hi"}]
    suite = new_suite(shop, agent, scenarios)
    estimate = shop.post(f"{suite}/estimate", json={"trials": 3}).json()["estimate"]
    handlings = {tool["name"]: tool["handling"] for tool in estimate["tools"]}
    assert handlings == {"look_up": "read_only", "notify": "stubbed", "refund": "blocked"}
    assert (estimate["replays"], len(estimate["problems"]), estimate["estimated_cost"] > 0) == (6, 1, True)

    results = by_key(finished(shop, start_suite(shop, suite, stubbed_tools=["refund"])))
    assert results["own"]["answer"] == "texted | order 7 has shipped"
    assert json.loads(results["plain"]["answer"].split(" | ")[0]) == {"ok": True}
    assert shop.effects == ["look_up"] * 2

    results = by_key(finished(shop, start_suite(shop, suite, live_tools=["notify", "refund"])))
    assert (results["own"]["answer"][:6], results["plain"]["answer"][:8]) == ("texted", "notified")
    assert shop.effects.count("notify") == 1


@KINDS
def test_approvals_come_only_from_the_scenario(shop, model, kind):
    model.script = calling(("refund", {}))
    scripts = {"yes": {"refund": True}, "no": {"refund": False}, "other": {"notify": True}}
    scenarios = [{"key": key, "prompt": "Refund me", "approvals": script} for key, script in scripts.items()]
    results = by_key(replay(shop, agent_named(shop, kind), scenarios, live_tools=["notify", "refund"]))
    assert (results["yes"]["status"], results["yes"]["answer"]) == ("passed", "refunded")
    assert (results["no"]["status"], "declined" in results["no"]["answer"]) == ("passed", True)
    assert (results["other"]["status"], "approvals: {refund: true}" in results["other"]["error"]) == ("errored", True)
    assert shop.effects == ["refund"]
    assert shop.get("/api/input_requests", params={"status": "all"}).json()["input_requests"] == []


def test_several_turns_with_scripted_answers(shop, model):
    model.script = calling(("pick_carrier", {}))
    history = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hello back"}]
    talk = {"prompt": "Ship it", "history": history, "follow_ups": ["And the other"]}
    scripts = {"both": ["post", "Courier"], "short": ["Post"], "wrong": ["Pigeon"]}
    scenarios = [talk | {"key": key, "answers": answers} for key, answers in scripts.items()]
    results = by_key(replay(shop, agent_named(shop, "Reader"), scenarios))
    assert (results["both"]["answer"], len(results["both"]["tool_calls"])) == ("Courier", 2)
    assert "Which carrier?" in results["short"]["error"]
    assert "Post, Courier" in results["wrong"]["error"]
    second = next(prompt for prompt in model.prompts if last_words(prompt) == "And the other")
    assert [each["content"] for each in second.body["messages"][:4]] == ["Hello", "Hello back", "Ship it", "Post"]


def test_a_replay_has_its_own_empty_memory(shop, model):
    agent = agent_named(shop, "Reader")
    model.script = calling(("save_memory", {"content": "from real use"}))
    run(shop, agent)
    calls = {"Save": ("save_memory", {"content": "from the replay"}), "Recall": ("recall_memory", {})}
    model.script = lambda prompt: calling(calls[last_words(prompt)])(prompt)
    scenarios = [{"key": "two", "prompt": "Save", "follow_ups": ["Recall"]}, {"key": "one", "prompt": "Recall"}]
    results = by_key(replay(shop, agent, scenarios))
    assert json.loads(results["two"]["answer"]) == {"count": 1, "entries": [{"content": "from the replay"}]}
    assert json.loads(results["one"]["answer"])["count"] == 0
    assert shop.get(f"/api/agents/{agent['id']}/memories").json()["total"] == 1


def test_an_agent_that_is_called_keeps_to_the_same_rules(shop, model):
    def script(prompt):
        call = ("call_agent", {"slug": "configured", "message": "Tell them"})
        return calling(call if "call_agent" in prompt.tools else ("notify", {}))(prompt)

    model.script = script
    [result] = replay(shop, agent_named(shop, "Reader"), ["Hi"])["results"]
    assert (result["fault"], "notify, which may change something" in result["answer"]) == ("tool_error", True)
    assert shop.effects == []


def test_a_function_is_given_the_candidate_and_reports_its_calls(shop, model):
    shop.console.add_agent("Echo", lambda prompt, model: {"output": f"{prompt} {model}", "tool_calls": ["search"]})
    model.script = lambda _: Reply(status=500)
    scenarios = [{"prompt": "Hi", "expect": {"tools": ["search"]}}]
    [result] = replay(shop, agent_named(shop, "Echo"), scenarios, compare_models=["gpt-5"])["results"]
    assert (result["status"], result["answer"]) == ("passed", "Hi gpt-5")


def test_an_error_saved_from_a_trace_gives_way_to_a_fix_of_the_tool_or_of_the_call(shop, model):
    trace = Trace()
    root = trace.agent(took=3)
    trace.chat("Tell them", "It failed.", parent=root)
    trace.tool("look_up", '{"order_id": 7}', error="Down", parent=root, at=1)
    trace.tool("notify", '{"channel": "fax"}', error="No fax", parent=root, at=2)
    send(shop, trace)
    saved = shop.post(f"/api/traces/{trace.id}/scenario", json={"agent_id": agent_named(shop, "Configured")["id"]})
    suite = f"/api/evaluations/{saved.raise_for_status().json()['evaluation']['id']}"
    shop.put(f"{suite}/scenarios", json={"scenarios_text": shop.get(f"{suite}/scenarios").json()["text"]})

    def errors(channel, **selection):
        model.script = calling(("look_up", {"order_id": 7}), ("notify", {"channel": channel}))
        [result] = finished(shop, start_suite(shop, suite, stubbed_tools=["refund"], **selection))["results"]
        return {call["name"]: call["detail"] for call in result["tool_calls"] if call["error"]}

    assert errors("fax") == {"notify": "No fax"}
    assert errors("mail") == {}
    assert shop.effects == ["look_up"] * 2
    assert (errors("fax", live_tools=["notify"]), shop.effects.count("notify")) == ({}, 1)
