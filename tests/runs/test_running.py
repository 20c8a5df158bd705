"""A run from its prompt to its end, through the API."""

import json
import threading
from uuid import UUID

import pytest

from tests.support.agents import calling, connect, new_agent, read_run, run, settled, start, trace_of
from tests.support.model_server import ANSWER, Reply, in_turn
from tests.support.processes import wait_for

SUM = ("calculate", {"expression": "6 * 7"})


def said(prompt):
    return [(message["role"], message["content"]) for message in prompt.body["messages"]]


def test_a_run_with_a_tool_is_stored_with_its_trace(any_api, model):
    connect(any_api, model)
    model.script = calling(SUM)
    agent = new_agent(any_api, "Sums", instructions="Be exact.", tools=["code"], model_config={"temperature": 0.25})
    done = run(any_api, agent, "Six sevens?")
    assert (done["status"], done["agent_version"], done["total_tokens"]) == ("complete", 1, 220)
    assert json.loads(done["output"])["result"] == 42
    assert done["cost"] == pytest.approx(200 * 0.15e-6 + 20 * 0.6e-6)
    assert done["output_metadata"]["tool_calls"] == ["calculate"]
    assert [(entry["kind"], entry["status"]) for entry in done["logs"]] == [
        (kind, status) for kind in ("llm", "tool", "llm") for status in ("started", "done")
    ]
    assert said(model.prompts[0]) == [("system", "Be exact."), ("user", "Six sevens?")]
    assert model.prompts[0].body["temperature"] == 0.25

    page = any_api.get(f"/api/runs/{done['id']}").json()
    assert [message["role"] for message in page["messages"]] == ["user", "assistant", "tool", "assistant"]
    assert page["messages"][2]["tool_arguments"] == SUM[1]
    trace = trace_of(any_api, done)
    assert trace["trace_id"] == UUID(done["trace_id"]).hex
    assert (trace["status"], trace["agent"], trace["source"], trace["llm_calls"]) == ("ok", "Sums", "workbench", 2)
    assert trace["cost"] == pytest.approx(done["cost"])
    assert [(call["name"], call["arguments"], call["error"]) for call in trace["tool_calls"]] == [(*SUM, None)]
    assert [message["role"] for message in trace["messages"]] == ["system", "user", "assistant", "tool", "assistant"]
    for query in ({"agent_id": agent["id"]}, {"trace_id": done["trace_id"]}, {"status": "complete"}):
        assert [row["id"] for row in any_api.get("/api/runs", params=query).json()["runs"]] == [done["id"]]

    any_api.put("/api/prices", json={"model": "gpt-4o-mini", "input": 1000, "output": 0})
    wait_for(lambda: read_run(any_api, done)["cost"] == pytest.approx(0.2))


def test_only_a_pinned_conversation_sends_its_turns(api, model):
    connect(api, model)
    agent = new_agent(api, instructions="Base.", action_prompts=[{"name": "brief", "prompt": "One line."}])
    first, second = run(api, agent, "One"), run(api, agent, "Two")
    assert first["context_id"] == second["context_id"] != run(api, agent, action_name="brief")["context_id"]
    assert said(model.prompts[1]) == [("system", "Base."), ("user", "Two")]
    assert said(model.prompts[2])[0] == ("system", "Base.\n\nOne line.")
    assert run(api, agent, action_name="unknown")["action_name"] == "ask"

    pinned = api.post(f"/api/agents/{agent['id']}/conversations", json={}).json()["conversation"]["id"]
    run(api, agent, "Three", context_id=pinned)
    run(api, agent, "Four", params={"context_id": pinned, "model_override": "other"})
    assert said(model.prompts[-1])[1:] == [("user", "Three"), ("assistant", ANSWER), ("user", "Four")]
    assert model.prompts[-1].body["model"] == "other"
    stranger = new_agent(api, "Stranger")
    assert (
        api.post(f"/api/agents/{stranger['id']}/test", json={"prompt": "Hi", "context_id": pinned}).status_code == 404
    )


@pytest.mark.parametrize(
    ("body", "status"), [('{"prompt": " "}', 422), ('{"prompt": 3}', 422), ("[", 400), ("[]", 422)]
)
def test_a_bad_request_makes_no_run(api, body, status):
    reply = api.post(f"/api/agents/{new_agent(api)['id']}/execute", content=body)
    assert (reply.status_code, api.get("/api/runs").json()["runs"]) == (status, [])


def test_text_that_a_database_cannot_hold_is_mended(any_api, model):
    connect(any_api, model)
    model.script = in_turn(
        Reply("a\0b", [("calculate", '{"expression": "\\u0000\\ud800", "n": 1e999}')]), Reply("\ud800!")
    )
    done = run(any_api, new_agent(any_api, tools=["code"]), "x\0y")
    assert (done["status"], done["input_prompt"], done["output"]) == ("complete", "x\ufffdy", "\ufffd!")


def test_missing_credentials_fail_the_run_and_say_what_to_do(api):
    failed = run(api, new_agent(api, provider="anthropic", model="claude-haiku-4-5"))
    assert (failed["status"], failed["error_code"]) == ("failed", "missing_credentials")
    assert "Anthropic" in failed["error_message"]
    assert trace_of(api, failed)["status"] == "error"


def test_retries_show_in_the_feed_and_do_not_fail_the_trace(api, model):
    connect(api, model)
    model.script = in_turn(
        Reply(status=429, retry_after=0), Reply("Half of this is lost", breaks="drop"), Reply("Whole")
    )
    done = run(api, new_agent(api))
    assert done["output"] == "Whole"
    assert [entry["status"] for entry in done["logs"]] == ["started", "error"] * 2 + ["started", "done"]
    assert trace_of(api, done)["status"] == "ok"

    model.script = in_turn(Reply(status=429, retry_after=0))
    assert trace_of(api, run(api, new_agent(api, "Other")))["error_class"] == "429 rate limit"


@pytest.mark.parametrize(
    ("limits", "reply", "code", "turns"),
    [
        ({"max_turns": 3}, Reply(tool_calls=[SUM]), "turn_limit", 3),
        ({"max_cost": 0.25}, Reply(tool_calls=[SUM], input_tokens=1_000_000), "cost_limit", 2),
        ({"max_seconds": 1}, Reply("Slow " * 50, chunk_seconds=0.1), "time_limit", 1),
        ({}, Reply(truncated=True), "max_tokens", 1),
    ],
)
def test_limits(api, model, limits, reply, code, turns):
    connect(api, model)
    model.script = in_turn(reply)
    failed = run(api, new_agent(api, tools=["code"], limits=limits))
    assert (failed["status"], failed["error_code"], len(model.prompts)) == ("failed", code, turns)
    assert "Raise" in failed["error_message"]
    assert {entry["eid"]: entry["status"] for entry in failed["logs"]}.values() != ["started"]


def test_cancelling_stops_the_stream_and_a_second_cancel_does_nothing(any_api, model):
    connect(any_api, model)
    model.script = in_turn(Reply("One two three four", [SUM], pause=(pause := threading.Event())))
    started = start(any_api, new_agent(any_api, tools=["code"]))
    wait_for(lambda: read_run(any_api, started)["logs"])
    for _ in range(2):
        assert any_api.post(f"/api/runs/{started['id']}/cancel").json()["run"]["status"] == "cancelled"
    pause.set()
    cancelled = settled(any_api, started)
    assert [entry["status"] for entry in cancelled["logs"]] == ["started", "error"]
    assert (trace_of(any_api, cancelled)["status"], len(model.prompts)) == ("ok", 1)


def test_the_switch_and_the_quota(host):
    used = []
    off = host(execution_enabled=False)
    assert off.post(f"/api/agents/{new_agent(off)['id']}/execute", json={"prompt": "Hi"}).status_code == 403
    metered = host(quota_checker=lambda _, kind: not used, usage_recorder=lambda _, kind, amount: used.append(kind))
    agent = new_agent(metered)
    run(metered, agent)
    refused = metered.post(f"/api/agents/{agent['id']}/test", json={"prompt": "Hi"})
    assert (refused.status_code, refused.json()["upgrade_required"], used) == (402, True, ["execution"])


def test_one_agent_calls_another(api, model):
    def script(prompt):
        name = prompt.body["messages"][0]["content"]
        if prompt.tool_results or name == "leaf":
            return Reply(prompt.tool_results[0] if prompt.tool_results else "From the leaf")
        if name == "asker":
            return Reply(tool_calls=[("ask_user", {"question": "Which?"})])
        slug, _, rest = prompt.body["messages"][1]["content"].partition(" ")
        return Reply(tool_calls=[("call_agent", {"slug": slug, "message": rest or "Go"})])

    connect(api, model)
    model.script = script
    agents = {
        name: new_agent(api, name, instructions=name, tools=["agents", "ask"])
        for name in ("top", "mid", "low", "leaf", "asker")
    }
    result = json.loads(run(api, agents["top"], "leaf")["output"])
    assert (result["agent"], result["status"], result["output"]) == ("leaf", "complete", "From the leaf")
    assert trace_of(api, read_run(api, {"id": result["run_id"]}))["agent"] == "leaf"
    assert "From the leaf" in run(api, agents["top"], "mid leaf")["output"]
    assert "2 levels deep" in run(api, agents["top"], "mid low leaf")["output"]
    assert "no agent top that you can call" in run(api, agents["top"], "top")["output"]
    assert json.loads(run(api, agents["top"], "asker")["output"]) == {
        "error": "input_required",
        "questions": ["Which?"],
    }
    assert [
        row["status"] for row in api.get("/api/runs", params={"agent_id": agents["asker"]["id"]}).json()["runs"]
    ] == ["cancelled"]
    assert api.get("/api/input_requests").json()["input_requests"] == []
