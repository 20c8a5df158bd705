"""The host's schema tools, called with no agent between."""

import asyncio
from typing import Any

from anyio import to_thread

from pilothouse.access.grants import Scope
from pilothouse.core.errors import Forbidden, Invalid
from pilothouse.mcp.operations.operation import Call
from pilothouse.mcp.operations.performing import shown
from pilothouse.mcp.results import READ_ONLY, Json, tool_result
from pilothouse.runs.engine.arguments import check_arguments
from pilothouse.runs.loop import on_loop
from pilothouse.runs.schema_tools.reading import ScopeRefusal
from pilothouse.runs.tools.context import RunInfo, ToolContext
from pilothouse.runs.tools.tool import Tool, ToolError

# A key that may run agents can read the same rows through them, and no other key can.
SCOPE: Scope = "workflows:run"
NO_RUN = RunInfo(id="", trace_id="", conversation_id="", agent_id="", agent_name="", agent_slug="")
_COUNT = {"count": {"type": "integer"}}
_ROWS = {"results": {"type": "array", "items": {"type": ["object", "string"]}}, "truncated": {"type": "boolean"}}
_FIELDS_BY_VERB = {"find": _ROWS | _COUNT, "count": _COUNT, "get": {}}


def served(call: Call) -> dict[str, Tool]:
    if not call.evaluations.platform.settings.mcp_schema_tools:
        return {}
    return {name: tool for name, tool in call.evaluations.runs.declarations.tools.copy().items() if tool.model}


def listed(call: Call) -> list[Json]:
    return [
        {
            "name": name,
            "description": tool.description,
            "inputSchema": tool.parameters,
            "outputSchema": {"type": "object", "properties": _FIELDS_BY_VERB[name.partition("_")[0]]},
            "annotations": READ_ONLY,
        }
        for name, tool in served(call).items()
        if call.caller.has_scope(SCOPE)
    ]


async def read(call: Call, tool: Tool, arguments: Json) -> Json:
    call.caller.require_scope(SCOPE)
    context = ToolContext(run=NO_RUN, tenant_id=call.caller.tenant_id, actor=call.caller.actor)
    seconds = call.evaluations.platform.settings.tool_timeout.total_seconds()
    try:
        checked = await to_thread.run_sync(check_arguments, tool, arguments)
        async with asyncio.timeout(seconds):
            found = await on_loop(call.evaluations.runs.loop.loop, _called(tool, context, checked))
    except ScopeRefusal as refusal:
        raise Forbidden(str(refusal)) from None
    except ToolError as error:
        raise Invalid(str(error), code="tool_error") from None
    except TimeoutError:
        raise Invalid(f"Nothing was read within {seconds:g} seconds. Narrow the filters.", code="tool_error") from None
    return tool_result(await to_thread.run_sync(shown, call, found, None))


async def _called(tool: Tool, context: ToolContext, arguments: Json) -> Any:
    return await tool.call(context, arguments)
