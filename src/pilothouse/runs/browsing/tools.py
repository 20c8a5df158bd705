"""The `browser` capability, and the tools of a sandbox's browser, as a run calls them."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from pilothouse.browser.client import BrowserRefused
from pilothouse.browser.tools import BASIC_TOOLS, TOOLS
from pilothouse.runs.engine.journal import PlannedBrowser
from pilothouse.runs.tools.context import Asked, ToolContext
from pilothouse.runs.tools.tool import Tool, ToolError, Toolset

if TYPE_CHECKING:
    from pilothouse.runs.feature import Runs

CAPABILITY = "browser"
_IN_AN_APP = {"browser_navigate": "Open a path of the app, such as /orders, and read the page. No other site opens."}


def browser_toolset(runs: "Runs") -> Toolset:
    async def request_handoff(_: ToolContext, arguments: dict[str, Any]) -> Any:
        raise Asked("checkpoint", arguments["instructions"], None)

    instructions = {"type": "string", "minLength": 1, "maxLength": 4000}
    handoff = Tool(
        name="request_handoff",
        description="Give the browser to a person, and wait until they answer. Use it for a sign-in, a code, "
        "a payment or a decision. Never ask for a password in the conversation.",
        parameters={"type": "object", "properties": {"instructions": instructions}, "required": ["instructions"]},
        call=request_handoff,
        read_only=True,
        uses_browser=True,
    )
    description = "Drives a real browser, which a person can watch, take over and hand back."
    return Toolset(CAPABILITY, "Browser", description, [*(_tool(runs, name) for name in BASIC_TOOLS), handoff])


def sandbox_browser_tools(runs: "Runs", browser: PlannedBrowser | None) -> list[Tool]:
    if browser is None:
        return []
    tools, server_key = (_tool(runs, name) for name in browser.tools), browser.server_key
    return [replace(tool, server=server_key, description=_IN_AN_APP.get(tool.name, tool.description)) for tool in tools]


def _tool(runs: "Runs", name: str) -> Tool:
    definition = TOOLS[name]

    async def call(context: ToolContext, arguments: dict[str, Any]) -> Any:
        try:
            action = definition.action(arguments)
        except BrowserRefused as refusal:
            raise ToolError(refusal.message) from None
        return await runs.dispatcher.executions[context.run.id].browsing.act(action, context.call_id)

    return Tool(
        name=name,
        description=definition.description,
        parameters=definition.parameters,
        call=call,
        read_only=definition.read_only,
        idempotent=definition.idempotent,
        uses_browser=True,
    )
