"""Reading and changing agents, and answering their runs, as a model."""

import threading

import pytest

from pilothouse import LocalOnly, ToolContext
from tests.support.agents import calling, connect, new_agent, run, start
from tests.support.facade import key_with, refusal
from tests.support.model_server import Reply
from tests.support.processes import wait_for
from tests.support.reading_tools import read, whole_part
from tests.support.spans import send, simple

RULES = "".join(f"Rule {number}: 请礼貌 and be brief.\n" for number in range(3000))


def stored(http, agent):
    return http.get(f"/api/agents/{agent['id']}").json()["agent"]


def test_agents_are_listed_in_pages(api):
    slugs = {new_agent(api, f"Agent {number}", description="说明" * 400)["slug"] for number in range(12)}
    seen, offset = [], 0
    while offset is not None:
        page = read(api, "agents_list", offset=offset)
        seen, offset = seen + [agent["slug"] for agent in page["agents"]], page["next_offset"]
    assert sorted(seen) == sorted(slugs)
    assert page["total"] == 12 > len(page["agents"])


def test_a_change_makes_a_version_that_the_next_run_uses(any_api, model):
    connect(any_api, model)
    instructions = "Be kind.\n" * 300 + "Never refund."
    agent = new_agent(any_api, instructions=instructions, tools=["code"], approval_required_tools=["calculate"])
    assert read(any_api, "agents_get", agent="helper")["agent"]["instructions"] == instructions
    change = {"replace": {"old": "Never refund.", "new": "Refund late orders."}, "model_config": {"temperature": 0}}
    reply = read(any_api, "agents_update", agent="helper", base_version=1, **change)
    assert (reply["agent"]["version_number"], sorted(reply["changed"])) == (2, ["instructions", "model_config"])
    model.script = lambda prompt: Reply(str("Refund late orders." in str(prompt.body)))
    assert run(any_api, agent)["output"] == "True"
    now = read(any_api, "agents_get", agent=agent["id"])["agent"]
    assert (now["model_config"], now["approval_required_tools"]) == ({"temperature": 0}, ["calculate"])
    page = read(any_api, "agents_versions", agent="helper", limit=1)
    [newest] = page["versions"]
    assert newest["instruction_lines"] == {"removed": ["Never refund."], "added": ["Refund late orders."]}
    assert (newest["diff"], page["next_before"]) == ({"model_config": {"from": {}, "to": {"temperature": 0}}}, 2)
    assert read(any_api, "agents_get", agent="helper", version=1)["agent"]["instructions"] == instructions
    assert "no version 3" in refusal(any_api, "agents_get", agent="helper", version=3).message
    assert "since v1" in refusal(any_api, "agents_update", agent="helper", instructions="Hi", base_version=1).message
    assert read(any_api, "agents_update", agent="helper", model=now["model"])["changed"] == []


def test_long_texts_are_read_in_pages_and_never_written_back_cut(api):
    agent = new_agent(api, instructions=RULES, action_prompts=[{"name": "sum_up", "prompt": "x" * 2000}])
    reply = read(api, "agents_get", agent="helper")
    head, mark, _ = reply["agent"]["instructions"].partition("…[truncated")
    assert mark
    assert f"offset {len(head)}" in reply["more"]
    assert head + whole_part(api, "agents_get", agent="helper", part="instructions", offset=len(head)) == RULES
    assert whole_part(api, "agents_get", agent="helper", part="action_prompts.0.prompt") == "x" * 2000
    for name in ("instructions", "action_prompts"):
        assert "truncation mark" in refusal(api, "agents_update", agent="helper", **{name: reply["agent"][name]})[1]
    read(api, "agents_update", agent="helper", replace={"old": "Rule 2999:", "new": "Last:"})
    assert stored(api, agent)["instructions"] == RULES.replace("Rule 2999:", "Last:")


def test_a_refused_change_writes_nothing(api):
    agent = new_agent(api, instructions="Be kind. Be brief.", tools=["ask", "code"], approval_required_tools=["code"])
    before = stored(api, agent)
    for change, words in [
        ({"approval_required_tools": []}, "in the console"),
        ({"mcp_servers": ["github"]}, "in the console"),
        ({"checkpoints": []}, "in the console"),
        ({"tools": ["ask", "agents"]}, "other agents' MCP servers"),
        ({"tools": ["code"]}, "request an approval"),
        ({"tools": ["ask", "teleport"]}, "no tool named teleport"),
        ({"replace": {"old": "Be ", "new": ""}}, "more than once"),
        ({"replace": {"old": "Be rude", "new": ""}}, "not in the instructions"),
        ({"replace": {"old": "kind", "new": "x" * 200_000}}, "200000"),
        ({"replace": {"old": "kind", "new": "fair"}, "instructions": "Hi"}, "not both"),
        ({"action_prompts": [{"name": "a"}, {"name": "a"}]}, "Two actions"),
    ]:
        code, message = refusal(api, "agents_update", agent="helper", model="gpt-4o", **change)
        assert (code, words in message) == (None, True), message
    assert "Name something" in refusal(api, "agents_update", agent="helper").message
    with api.server.client(key_with(api, "traces:read", "evals:write")["token"]) as reader:
        assert refusal(reader, "agents_update", agent="helper", model="gpt-4o").code == -32003
    assert stored(api, agent) == before


def test_a_tool_that_is_taken_away_and_given_back_still_needs_approval(api, model):
    connect(api, model)
    agent = new_agent(api, tools=["code"], approval_required_tools=["code"])
    for tools in ([], ["code"]):
        assert read(api, "agents_update", agent="helper", tools=tools)["changed"] == ["tools"]
    model.script = calling(("calculate", {"expression": "1+1"}))
    assert run(api, agent)["status"] == "awaiting_input"


def test_an_observed_agent_is_changed_in_its_service(api):
    send(api, simple())
    [agent] = wait_for(lambda: read(api, "agents_list")["agents"])
    message = refusal(api, "agents_update", agent=agent["slug"], instructions="Hi").message
    assert "service shop" in message
    assert message == read(api, "agents_get", agent=agent["slug"])["how_to_change"]


@pytest.mark.slow
def test_a_declared_agent_is_changed_in_code(hosted):
    http = hosted(auth=LocalOnly())
    http.console.add_agent("Desk", model="openai:stand-in", instructions="Be kind.")
    http.headers["Authorization"] = f"Bearer {key_with(http)['token']}"
    change = {"replace": {"old": "kind", "new": "fair"}}
    assert "console.add_agent" in refusal(http, "agents_update", agent="desk", **change).message


def paused_on(http, model, *calls):
    connect(http, model)
    model.script = calling(*calls)
    return run(http, new_agent(http, tools=["ask"]))


def test_answers_resume_a_run_whose_outcome_can_be_read(api, model):
    size = {"question": "Which size?", "options": ["S", "M"]}
    paused = paused_on(api, model, ("ask_user", {"question": "Your name?"}), ("ask_user", size))
    other = paused_on(api, model, ("ask_user", {"question": "Why?"}))
    listed = read(api, "input_requests_list")["input_requests"]
    assert listed == api.get("/api/input_requests").json()["input_requests"]
    assert listed[0]["run_id"] == other["id"]
    choice, text = read(api, "input_requests_list", run_id=paused["id"])["input_requests"]
    assert "S, M" in refusal(api, "input_requests_answer", input_request_id=choice["id"], answer="XL").message
    read(api, "input_requests_answer", input_request_id=choice["id"], answer="M")
    waiting = read(api, "agent_runs_get", run_id=paused["id"])["run"]
    assert (waiting["status"], waiting["input_requests"]) == ("awaiting_input", [text])
    reply = read(api, "input_requests_answer", input_request_id=text["id"], answer="Ada" * 600)
    assert reply["input_request"]["status"] == "answered"
    ended = read(api, "agent_runs_get", run_id=paused["id"], wait_seconds=20)["run"]
    assert ended["status"] == "complete"
    assert "Ada" * 600 in ended["output"]
    assert read(api, "traces_get", trace_id=ended["trace_id"])["trace"]["tool_call_count"] == 2
    assert "answered" in refusal(api, "input_requests_answer", input_request_id=text["id"], answer="Bo").message


def test_an_approval_is_left_to_a_person_whatever_the_key(api, model):
    [request] = paused_on(api, model, ("request_approval", {"action": "Ship it"}))["input_requests"]
    with api.server.client(key_with(api)["token"]) as usual:
        for http in (api, usual):
            code, message = refusal(http, "input_requests_answer", input_request_id=request["id"], answer="true")
            assert code is None
            assert message.endswith("/interactions")
    assert read(api, "input_requests_list")["input_requests"] == [request]


@pytest.mark.slow
def test_a_secret_is_left_to_a_person(hosted, model):
    http = hosted(auth=LocalOnly(), allow_private_hosts=["127.0.0.1"])

    @http.console.tool
    def sign_in(ctx: ToolContext) -> str:
        """Sign in."""
        return ctx.ask_secret("Token?")

    connect(http, model)
    model.script = calling(("sign_in", {}))
    [request] = run(http, new_agent(http, tools=["sign_in"]))["input_requests"]
    http.headers["Authorization"] = f"Bearer {key_with(http, 'workflows:run', 'approvals:write')['token']}"
    refused = refusal(http, "input_requests_answer", input_request_id=request["id"], answer="made-up-token")
    assert "secret request is for a person" in refused.message


def test_a_wait_ends_on_time_and_a_long_output_comes_in_pages(api, model):
    connect(api, model)
    go_on, text = threading.Event(), RULES[:40_000]
    model.script = lambda _: go_on.wait(20) and Reply(text)
    started = start(api, new_agent(api))
    assert read(api, "agent_runs_get", run_id=started["id"], wait_seconds=0.05)["run"]["output"] is None
    go_on.set()
    reply = read(api, "agent_runs_get", run_id=started["id"], wait_seconds=20)
    assert reply["run"]["output"].endswith("more characters]")
    assert "offset" in reply["more"]
    assert whole_part(api, "agent_runs_get", run_id=started["id"], part="output") == text
