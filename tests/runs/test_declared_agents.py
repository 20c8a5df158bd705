"""Agents that the host's code declares."""

import json
from dataclasses import dataclass

import pytest
from pydantic import BaseModel
from pydantic_ai import Agent, ApprovalRequired, FunctionToolset, ModelRetry, RunContext
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from pilothouse import ToolContext
from tests.support.agents import agent_named, answer, calling, run, settled, trace_of
from tests.support.model_server import Reply, in_turn


@dataclass
class Shop:
    customer: str
    effects: list


class Verdict(BaseModel):
    refunded: bool


def own_model(model):
    return OpenAIChatModel(
        "house-model", provider=OpenAIProvider(base_url=f"{model.url}/v1", api_key="made-up-own-key")
    )


def test_a_change_of_code_makes_a_version_and_a_restart_does_not(host, tmp_path):
    def first(order: int):
        return "old"

    def second(order: int):
        return "new"

    versions = []
    for function, instructions in (
        (first, "Be kind."),
        (first, "Be kind."),
        (second, "Be kind."),
        (second, "Be brief."),
    ):
        http = host(data_dir=tmp_path)
        http.console.tool(name="look_up")(function)
        http.console.add_agent("Support", model="claude-haiku-4-5", instructions=instructions, tools=[function, "ui"])
        versions.append((agent := agent_named(http, "Support"))["version_count"])
    assert versions == [1, 1, 2, 3]
    assert (agent["provider"], agent["tools"], agent["status"]) == ("anthropic", ["look_up", "ui"], "active")


def test_a_pydantic_ai_agent_keeps_all_that_is_its_own_across_a_pause(host, model):
    http, effects = host(auth=lambda request: "ann"), []
    agent = Agent(own_model(model), deps_type=Shop, output_type=Verdict, system_prompt="You refund.", name="refunds")

    @agent.instructions
    def greet(ctx: RunContext[Shop]):
        return f"The customer is {ctx.deps.customer}."

    @agent.tool
    def log(ctx: RunContext[Shop]):
        ctx.deps.effects.append("logged")

    @agent.tool(requires_approval=True)
    def refund(ctx: RunContext[Shop], order: int):
        ctx.deps.effects.append(f"refunded {order}")
        return "done"

    @agent.tool
    async def credit(ctx: RunContext[Shop]):
        if not ctx.tool_call_approved:
            raise ApprovalRequired
        ctx.deps.effects.append("credited")

    @agent.tool_plain
    def size():
        return ToolContext.current().ask("Which size?")

    http.console.add_agent("Refunds", agent, deps=lambda ctx: Shop(ctx.actor, effects))
    model.script = in_turn(
        Reply(tool_calls=[("log", {}), ("refund", {"order": 7}), ("credit", {}), ("size", {})]),
        Reply(tool_calls=[("final_result", {"refunded": True})]),
    )
    card = agent_named(http, "Refunds")
    assert (card["model"], card["tools"]) == ("house-model", ["log", "refund", "credit", "size"])
    paused = run(http, card, "Refund order 7")
    requests = {request["tool_name"]: request for request in paused["input_requests"]}
    assert (sorted(requests), effects) == (["credit", "refund", "size"], ["logged"])
    for name, request in requests.items():
        answer(http, request, "M" if name == "size" else True)
    done = settled(http, paused)
    assert (done["status"], done["output"]) == ("complete", '{"refunded":true}')
    assert (sorted(effects), len(model.prompts)) == (["credited", "logged", "refunded 7"], 2)
    assert {"done", "M"} < set(model.prompts[1].tool_results)
    assert model.prompts[0].headers["authorization"] == "Bearer made-up-own-key"
    assert done["output_metadata"]["instructions"] == "You refund.\n\nThe customer is ann."
    trace = trace_of(http, done)
    assert (trace["agent"], trace["status"], trace["llm_calls"], trace["tool_errors"]) == ("Refunds", "ok", 2, 0)

    model.script = in_turn(Reply(tool_calls=[("final_result", {"refunded": False})]))
    run(http, card, "And order 8?", context_id=done["context_id"])
    assert "You refund." in json.dumps(model.prompts[2].body["messages"][:2])
    assert {"role": "assistant", "content": '{"refunded":true}'} in model.prompts[2].body["messages"]


def test_faults_in_a_pydantic_ai_agents_calls_go_back_to_its_model(host, model):
    http, agent = host(), Agent(instructions="Help.")

    @agent.tool_plain
    def act(how: str):
        if how == "huge":
            return "x" * 1_000_000
        raise ModelRetry("Use a real id.") if how == "retry" else OSError("Disk full")

    http.console.add_agent("Actor", agent, model="openai:gpt-4o-mini")
    model.script = calling(*[("act", {"how": how}) for how in ("retry", "raise", "huge")], ("missing", {}))
    done = run(http, agent_named(http, "Actor"))
    for words in ("Use a real id.", "Disk full", "over the limit", "Unknown tool name"):
        assert words in done["output"]
    assert [bool(call["error"]) for call in trace_of(http, done)["tool_calls"]] == [True] * 4


@pytest.mark.parametrize("is_async", [False, True])
def test_any_function_is_an_agent(host, is_async):
    def echo(prompt, messages, ctx):
        if prompt == "fail":
            raise ValueError("No echo here")
        return {"output": f"{ctx.ask('Prefix?') if prompt == 'ask' else len(messages)} {prompt}"}

    async def async_echo(prompt, messages, ctx):
        return echo(prompt, messages, ctx)

    http = host()
    http.console.add_agent("Echo", async_echo if is_async else echo)
    agent = agent_named(http, "Echo")
    first = run(http, agent, "hi")
    assert (first["output"], run(http, agent, "again", context_id=first["context_id"])["output"]) == ("1 hi", "3 again")
    assert [message["content"] for message in trace_of(http, first)["messages"]] == ["hi", "1 hi"]
    assert run(http, agent, "fail")["error"] == "ValueError: No echo here"
    paused = run(http, agent, "ask")
    answer(http, paused["input_requests"][0], "Well,")
    assert settled(http, paused)["output"] == "Well, ask"


def test_each_tenant_gets_the_agents_that_are_for_it(hosted):
    http = hosted(auth=lambda request: request.headers["x-team"], tenant_resolver=lambda user: user)
    http.console.add_agent("Shared", str.upper)
    http.console.add_agent("Special", str.lower, tenant="red")
    for team, names in {"red": ["Shared", "Special"], "blue": ["Shared"]}.items():
        http.headers["x-team"] = team
        assert sorted(agent["name"] for agent in http.get("/api/agents").json()["agents"]) == names
        assert run(http, agent_named(http, "Shared"), team)["output"] == team.upper()


def test_a_tool_that_needs_approval_needs_it_in_a_pydantic_ai_agent_too(host, model):
    http, refunds = host(), []

    @http.console.tool(approval=True)
    def refund() -> str:
        refunds.append(1)
        return "refunded"

    http.console.add_agent("Billing", Agent(tools=[refund]), model="gpt-4o-mini")
    model.script = calling(("refund", {}))
    paused = run(http, agent_named(http, "Billing"))
    assert (paused["status"], refunds) == ("awaiting_input", [])
    answer(http, paused["input_requests"][0], True)
    assert (settled(http, paused)["output"], refunds) == ("refunded", [1])


def test_approvals_go_by_the_names_that_a_pydantic_ai_agents_model_calls(host, model):
    http, refunds = host(), []

    @http.console.tool(approval=True)
    def refund() -> None:
        refunds.append(1)

    def cancel() -> None:
        refunds.append(2)

    shop = FunctionToolset([refund, cancel]).renamed({"undo": "cancel"}).prefixed("shop")
    for name, approval in {"Strict": "shop_undo", "Lax": "cancel"}.items():
        http.console.add_agent(name, Agent(toolsets=[shop]), model="small", approval_required_tools=[approval])
    model.script = calling(("shop_refund", {}), ("shop_undo", {}))
    strict = agent_named(http, "Strict")
    assert len(run(http, strict)["input_requests"]) == 2
    assert "for cancel, which is no tool" in run(http, agent_named(http, "Lax"))["error"]
    assert (refunds, len(model.prompts)) == ([], 1)
    misspelt = http.patch(f"/api/agents/{strict['id']}", json={"agent": {"approval_required_tools": ["shop_und"]}})
    assert misspelt.status_code == 422


def test_a_model_never_gets_blank_text_as_a_result(host, model):
    def quiet() -> str:
        return "\n"

    http = host()
    http.console.add_agent("Configured", model="gpt-4o-mini", tools=[quiet])
    http.console.add_agent("Pydantic", Agent(tools=[quiet]), model="gpt-4o-mini")
    model.script = calling(("quiet", {}))
    assert [run(http, agent_named(http, name))["output"] for name in ("Configured", "Pydantic")] == ["(no output)"] * 2
