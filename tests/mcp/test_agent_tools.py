import json
import re

import pytest

from tests.support.agents import calling, connect, new_agent, trace_of
from tests.support.facade import attempt, call, key_with, list_tools, refusal, rpc
from tests.support.model_server import Reply


def runnable(http):
    return [name for name in list_tools(http) if name.startswith("run_")]


def test_an_agent_and_its_exposed_actions_run(any_api, model):
    connect(any_api, model)
    model.script = lambda _: Reply("Friday. " * 200)
    actions = [{"name": "draft", "prompt": "Write a draft.", "expose_as_tool": True}, {"name": "private"}]
    new_agent(any_api, "Order Desk", action_prompts=actions)
    new_agent(any_api, "Old", status="archived")
    assert runnable(any_api) == ["run_order-desk", "run_order-desk__draft"]
    for hidden in ("run_old", "run_order-desk__private"):
        assert refusal(any_api, hidden, message="Hi").code == -32602

    result = attempt(any_api, "run_order-desk__draft", message="When?")["result"]
    run = result["structuredContent"]
    assert result["content"][0]["text"] == run["output"] == "Friday. " * 200
    assert (run["metadata"]["action"], run["status"], result["isError"]) == ("draft", "complete", False)
    stored = any_api.get(f"/api/runs/{run['run_id']}").json()["run"]
    assert all(run[name] == stored[name] for name in ("trace_id", "duration_ms", "total_tokens"))
    assert trace_of(any_api, run)["agent"] == "Order Desk"

    assert [each["uri"] for each in rpc(any_api, "resources/list")["result"]["resources"]] == ["agent://order-desk"]
    (card,) = rpc(any_api, "resources/read", uri="agent://order-desk")["result"]["contents"]
    assert (
        json.loads(card["text"])["stats"] == any_api.get(f"/api/agents/{stored['agent_id']}").json()["agent"]["stats"]
    )
    for uri in ("agent://old", "agent://\0", "order-desk"):
        assert rpc(any_api, "resources/read", uri=uri)["error"]["code"] == -32602


def test_names_suit_every_client_and_never_clash(api, model):
    connect(api, model)
    agents = [new_agent(api, slug="a", action_prompts=[{"name": "b", "expose_as_tool": True}])]
    agents += [new_agent(api, slug=slug) for slug in ("a__b", "long" * 29 + "1", "long" * 29 + "2")]
    names = runnable(api)
    assert names[:2] == ["run_a", "run_a__b"]
    assert all(re.fullmatch(r"[\w-]{1,64}", f"mcp__pilothouse__{name}") for name in names)
    runs = [api.get(f"/api/runs/{call(api, name, message='Hi')['run_id']}").json()["run"] for name in names[1:]]
    assert [run["agent_id"] for run in runs] == [agent["id"] for agent in agents]


def test_bad_arguments_say_what_to_send_and_start_nothing(api):
    new_agent(api)
    assert refusal(api, "run_helper", mesage="Hi") == (
        None,
        "Nothing was done. message: Field required; mesage: There is no such argument (did you mean message?). "
        "This tool takes message (required), sandbox_id.",
    )
    assert "blank" in refusal(api, "run_helper", message=" ").message
    assert api.get("/api/runs").json()["runs"] == []


def test_a_failed_run_is_an_error_with_its_trace(api):
    new_agent(api)
    result = attempt(api, "run_helper", message="Hi")["result"]
    assert (result["isError"], result["structuredContent"]["status"]) == (True, "failed")
    assert result["content"][0]["text"] == result["structuredContent"]["error"]
    assert trace_of(api, result["structuredContent"])["status"] == "error"


def test_a_paused_run_says_how_to_go_on(api, model):
    connect(api, model)
    new_agent(api, tools=["ask"])
    model.script = calling(("ask_user", {"question": "Which order?"}))
    run = call(api, "run_helper", message="Refund it")
    assert (run["status"], run["input_requests"][0]["prompt"]) == ("awaiting_input", "Which order?")
    answer, read = re.findall(r'(\w+) with (\w+) "([^"]+)"', run["next_step"])
    call(api, answer[0], **{answer[1]: answer[2]}, answer="ORD-7")
    assert "ORD-7" in call(api, read[0], **{read[1]: read[2]}, wait_seconds=30)["run"]["output"]


def refuse(prompt):
    raise PermissionError("Only clerks may ask.")


@pytest.mark.parametrize(
    ("options", "code", "says"),
    [
        ({"execution_enabled": False}, -32000, "turned off"),
        ({"quota_checker": lambda tenant, kind: "No runs are left."}, -32000, "No runs are left."),
        ({"permission_checker": lambda user, action, _: action != "run_agents"}, -32003, "run_agents"),
        ({}, -32003, "Only clerks may ask."),
    ],
    ids=["switch", "quota", "permission", "agent"],
)
def test_a_refusal_is_no_tool_result(hosted, options, code, says):
    http = hosted(auth=lambda request: "ada", **options)
    http.console.add_agent("Desk", refuse)
    http.headers["authorization"] = f"Bearer {key_with(http)['token']}"
    refused = refusal(http, "run_desk", message="Hi")
    assert (refused.code, says in refused.message) == (code, True)
    assert len(http.get("/api/runs").json()["runs"]) == (0 if options else 1)
