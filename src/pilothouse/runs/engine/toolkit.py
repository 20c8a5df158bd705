"""The tools that a run may call."""

from dataclasses import replace
from typing import TYPE_CHECKING

from pilothouse.runs.browsing.tools import sandbox_browser_tools
from pilothouse.runs.engine.journal import Plan
from pilothouse.runs.errors import RunFailure
from pilothouse.runs.sandboxed.tools import in_place_of, sandbox_tools
from pilothouse.runs.tools.tool import Tool

if TYPE_CHECKING:
    from pilothouse.runs.feature import Runs


async def tools_of(runs: "Runs", tenant_id: str, plan: Plan) -> dict[str, Tool]:
    if plan.owner:
        owned = await runs.in_worker(runs.owned_toolsets[plan.owner.toolset], tenant_id, plan)
        return {tool.name: tool for tool in owned}
    offered: list[Tool] = []
    for name in dict.fromkeys(plan.tools):
        functions = runs.toolsets[name].tools if name in runs.toolsets else [runs.declarations.tools[name]]
        offered += [replace(tool, approval=True) for tool in functions] if name in plan.approvals else functions
    if plan.mcp_servers:
        offered += await runs.mcp.tools_for(tenant_id, plan.mcp_servers)
    served = await sandbox_tools(runs, tenant_id, plan.mcp_servers, plan.sandbox_id)
    tools: dict[str, Tool] = {}
    for tool in in_place_of(in_place_of(offered, served), sandbox_browser_tools(runs, plan.browser)):
        if tools.setdefault(tool.name, tool) is not tool:
            raise RunFailure(f"Two of the agent's tools are named {tool.name}. Turn one of them off.", "tool_clash")
    return tools
