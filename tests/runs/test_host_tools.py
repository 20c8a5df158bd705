"""The host's functions as tools, and all that can go wrong in a call."""

import asyncio
import json
import threading
import time
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Annotated, Literal

import pytest
from opentelemetry import trace
from pydantic import Field

from pilothouse import LocalOnly, PilothouseError, ToolContext, ToolError, WithFiles
from tests.support.agents import agent_named, answer, calling, new_agent, read_run, run, settled, start, trace_of
from tests.support.model_server import Reply, in_turn


@dataclass
class Booking:
    day: date
    price: Decimal


def test_a_signature_becomes_a_schema_and_arguments_become_its_types(host, model):
    http, seen = host(), {}

    @http.console.tool
    def book(
        ctx: ToolContext, day: date, schema: Annotated[int, Field(description="Seats")], kind: Literal["a", "b"] = "a"
    ):
        """Book a table."""
        seen.update(arguments=(day, schema, kind), run=ctx.run.id, key=ctx.idempotency_key, agent=ctx.run.agent_name)
        return Booking(day, Decimal("9.50"))

    model.script = calling(("book", {"day": "2027-02-01", "schema": "2"}))
    done = run(http, new_agent(http, "Tables", tools=["book"]))
    assert seen == {
        "arguments": (date(2027, 2, 1), 2, "a"),
        "run": done["id"],
        "key": f"{done['id']}-1",
        "agent": "Tables",
    }
    assert json.loads(done["output"]) == {"day": "2027-02-01", "price": "9.50"}
    offered = model.prompts[0].body["tools"][0]["function"]
    assert offered["description"] == "Book a table."
    assert offered["parameters"]["required"] == ["day", "schema"]
    assert offered["parameters"]["properties"]["schema"] == {"description": "Seats", "type": "integer"}


def test_every_fault_of_a_call_goes_back_to_the_model_as_a_short_error(host, model):
    http, release = host(), threading.Event()
    tool = http.console.tool

    @tool
    def typed(number: int):
        return number

    @tool
    def raises(how: str):
        raise {
            "bug": KeyError("x" * 100_000),
            "told": ToolError("No such order."),
            "exit": SystemExit(),
            "cancel": asyncio.CancelledError(),
        }[how]

    @tool(timeout=0.2)
    def hangs():
        release.wait()

    @tool(timeout=0.2, read_only=True)
    async def sleeps():
        await asyncio.sleep(60)

    @tool
    def huge():
        return "x" * 50_000_000

    expected = [
        (("typed", {"number": "many"}), "number: Input should be a valid integer"),
        (("typed", {"number": 1, "more": 2}), "more: Extra inputs"),
        (("typed", '{"number": '), "one valid JSON object"),
        (("typed", "[" * 300 + "]" * 300), "one valid JSON object"),
        (("calculate", {}), "'expression' is a required property"),
        (("missing", {}), "no tool named missing"),
        (("raises", {"how": "bug"}), "KeyError"),
        (("raises", {"how": "told"}), '"No such order."'),
        (("raises", {"how": "exit"}), "SystemExit"),
        (("raises", {"how": "cancel"}), "CancelledError"),
        (("hangs", {}), "outcome is unknown"),
        (("sleeps", {}), "timed out after 0.2 seconds"),
        (("huge", {}), "50,000,002 bytes is over the limit"),
    ]
    model.script = calling(*[call for call, _ in expected])
    done = run(http, new_agent(http, tools=["code", "typed", "raises", "hangs", "sleeps", "huge"]))
    release.set()
    assert done["status"] == "complete"
    for result, (_, words) in zip(model.prompts[1].tool_results, expected, strict=True):
        assert words in result
        assert list(json.loads(result)) == ["error"]
        assert len(result) < 2100
    traced = trace_of(http, done)
    assert (traced["status"], traced["tool_errors"]) == ("ok", len(expected))


def test_a_repeat_of_a_call_of_unknown_outcome_needs_a_person(host, model):
    http, calls = host(), []
    http.console.tool(name="pay", timeout=0.05)(lambda: (calls.append(1), time.sleep(0.2)))
    model.script = in_turn(Reply(tool_calls=[("pay", {})]))
    paused = run(http, new_agent(http, tools=["pay"]))
    assert "may have taken effect" in paused["input_requests"][0]["prompt"]
    assert calls == [1]


def test_async_tools_run_on_the_hosts_loop_and_sync_ones_beside_it(host, model):
    loops, both = [], threading.Barrier(2, timeout=10)

    async def auth(request):
        loops.append(asyncio.get_running_loop())
        return True

    http = host(auth=auth)

    @http.console.tool
    async def on_loop():
        return asyncio.get_running_loop() is loops[0]

    @http.console.tool
    def meet():
        return both.wait() >= 0

    model.script = calling(("on_loop", {}), ("meet", {}), ("meet", {}))
    assert run(http, new_agent(http, tools=["on_loop", "meet"]))["output"] == "true | true | true"


def test_a_tool_can_show_an_image_and_its_spans_have_the_call_as_parent(host, model):
    http, parents = host(), []

    @http.console.tool(read_only=True)
    def photo():
        parents.append(trace.get_current_span().get_span_context())
        return WithFiles("The shelf", [("image/png", b"\x89PNG\r\n")])

    model.script = calling(("photo", {}))
    traced = trace_of(http, run(http, new_agent(http, tools=["photo"])))
    assert model.prompts[1].body["messages"][-1]["content"][0]["image_url"]["url"].startswith("data:image/png")
    assert (f"{parents[0].trace_id:032x}", f"{parents[0].span_id:016x}") == (
        traced["trace_id"],
        traced["tool_calls"][0]["span_id"],
    )


def test_an_approval_in_code_cannot_be_lifted(host, model):
    http = host()
    http.console.tool(name="refund", approval=True)(lambda: "done")
    http.console.add_agent(
        "Support", model="gpt-4o-mini", tools=["refund", "code"], approval_required_tools=["calculate"]
    )
    model.script = calling(("refund", {}), ("calculate", {"expression": "1"}))
    for agent, asked in ((new_agent(http, tools=["refund", "code"]), 1), (agent_named(http, "Support"), 2)):
        http.patch(f"/api/agents/{agent['id']}", json={"agent": {"approval_required_tools": []}})
        assert len(run(http, agent)["input_requests"]) == asked


def test_a_run_goes_only_to_a_process_that_has_its_tools(host, model, tmp_path):
    def with_tool():
        http = host(data_dir=tmp_path)
        http.console.tool(name="refund", approval=True)(lambda: "refunded")
        return http

    first, bare = with_tool(), host(data_dir=tmp_path)
    model.script = calling(("refund", {}))
    agent = new_agent(first, tools=["refund"])
    paused = run(bare, agent)
    first.console.close()
    assert answer(bare, paused["input_requests"][0]).status_code == 200
    waiting = start(bare, agent)
    for each in (read_run(bare, paused), waiting):
        assert each["status"] == "pending"
        assert "tool refund" in each["waiting_for"]
    with_tool()
    assert settled(bare, paused)["output"] == "refunded"
    assert (settled(bare, waiting)["status"], read_run(bare, waiting)["waiting_for"]) == ("awaiting_input", None)


@pytest.mark.parametrize(
    ("declare", "words"),
    [
        (lambda console: console.tool(lambda: 1), "cannot name a tool"),
        (lambda console: console.tool(name="all")(lambda *things: 1), "cannot be passed by name"),
        (lambda console: console.tool(name="memory")(lambda: 1), "own capabilities"),
        (lambda console: [console.tool(name="twice")(lambda: 1) for _ in range(2)], "Two tools"),
        (lambda console: console.add_agent("Bare"), "needs a model"),
        (lambda console: console.add_agent("Typo", model="m", tools=["serch"]), "no tool serch"),
        (
            lambda console: console.add_agent("Lax", model="m", approval_required_tools=["refnud"]),
            "for refnud",
        ),
        (lambda console: console.add_agent("Lax", str.upper, approval_required_tools=["refund"]), "is a function"),
        (lambda console: console.add_agent("Hot", model="m", model_config={"temperature": "hot"}), "temperature"),
        (lambda console: console.add_agent("Echo", str.upper, tools=["ui"]), "brings its own tools"),
        (lambda console: [console.add_agent("Twice", model="m") for _ in range(2)], "Two agents"),
    ],
)
def test_a_mistake_in_a_declaration_is_named_at_once(new_console, declare, words):
    with pytest.raises(PilothouseError, match=words):
        declare(new_console(auth=LocalOnly()))
