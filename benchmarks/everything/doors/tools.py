"""The MCP tools, called as tests/mcp/test_every_tool.py calls them."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from benchmarks.everything.doors import props
from benchmarks.everything.filling.evaluations import CATALOG
from benchmarks.everything.meter import Outcome
from benchmarks.everything.operation import Operation, Phase, Refused
from benchmarks.everything.stage import Stage
from tests.app.routes import MARK
from tests.mcp.test_every_tool import TOOLS

METHODS = {"tools/list": {}, "resources/list": {}, "resources/read": {"uri": f"agent://{MARK}"}}


def names() -> set[str]:
    """That test fails if the server offers a tool which it does not know."""
    return {*TOOLS, *METHODS}


def operations(stage: Stage, phase: Phase) -> Iterator[Operation]:
    if phase is Phase.READ:
        for method, params in METHODS.items():
            yield Operation(method, partial(partial, _send, stage, method, **params))
    for name, tool in TOOLS.items():
        if phase is (Phase.WRITE if tool.actions else Phase.READ):
            yield Operation(name, partial(_prepared, stage, name))


def _prepared(stage: Stage, name: str) -> partial[Outcome]:
    arguments = TOOLS[name].given(stage.ids)
    match name:
        case "traces_get":
            arguments["trace_id"] = stage.ids["long_trace"]
        case "input_requests_answer":
            arguments["input_request_id"] = props.question(stage)
        case "evaluations_create":
            arguments["name"] = "From a tool"
        case "evaluations_run":
            arguments["keys"] = ["s1"]
        case "catalog_set_run":
            arguments |= {"catalog": CATALOG, "product": "desk", "set": "set1"}
    return partial(_send, stage, "tools/call", name=name, arguments=arguments)


def _send(stage: Stage, method: str, **params: Any) -> Outcome:
    reply = stage.http.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    if reply.json().get("result", {"isError": True}).get("isError"):
        raise Refused(reply.text)
    return Outcome(len(reply.content))
