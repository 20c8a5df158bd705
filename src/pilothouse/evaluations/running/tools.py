"""What each of an agent's tools would do in a replay."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import select

from pilothouse.agents.models import Agent, DeclaredTool
from pilothouse.core.database import NO_TENANT
from pilothouse.evaluations.run_schemas import ToolInReplay
from pilothouse.evaluations.terms import Terms
from pilothouse.runs.browsing.borrowing import planned_browser
from pilothouse.runs.browsing.tools import sandbox_browser_tools
from pilothouse.runs.engine.replay import MEMORY_TOOLS
from pilothouse.runs.feature import Runs
from pilothouse.runs.mcp.naming import is_sandboxed
from pilothouse.runs.sandboxed.tools import gives_way, sandbox_tools
from pilothouse.scoring.scenarios import Scenario

# A replay has its own memory, and an agent that it calls is held to the same rules.
_KEPT_INSIDE = (*MEMORY_TOOLS, "call_agent")


class Offered(NamedTuple):
    name: str
    harmless: bool
    capability: str | None = None
    server: str | None = None
    # Of a tool that a sandbox serves.
    description: str = ""


def offered_tools(runs: Runs, agent: Agent, sandbox_id: str | None = None, *, browser: bool = True) -> list[Offered]:
    """Blocks while it asks the agent's MCP servers. Raises RunFailure if one cannot be reached."""
    served = runs.loop.wait_for(sandbox_tools(runs, agent.tenant_id, agent.mcp_servers, sandbox_id))
    served += sandbox_browser_tools(runs, planned_browser(runs, agent, sandbox_id) if browser else None)
    names = {tool.name for tool in served}
    own = [tool for tool in _own_tools(runs, agent) if not gives_way(tool.name, names)]
    return own + [Offered(tool.name, tool.read_only, None, tool.server, tool.description) for tool in served]


def _own_tools(runs: Runs, agent: Agent) -> list[Offered]:
    if agent.declared_as == "pydantic_ai":
        declared = runs.declarations.agents.get(agent.declared_slug or "")
        own = declared.own_tools() if declared else {}
        reading = [tool.function for tool in runs.declarations.tools.values() if tool.read_only]
        harmless = {
            name
            for name, tool in own.items()
            if (tool.annotations and tool.annotations.read_only) or tool.function in reading
        }
        return [Offered(name, name in harmless) for name in agent.tools]
    with runs.platform.database.read(NO_TENANT) as session:
        read_only = set(session.scalars(select(DeclaredTool.name).where(DeclaredTool.read_only)))
    offered: list[Offered] = []
    for name in dict.fromkeys(agent.tools):
        if toolset := runs.toolsets.get(name):
            offered += [Offered(tool.name, tool.read_only or tool.name in _KEPT_INSIDE, name) for tool in toolset.tools]
        else:
            offered.append(Offered(name, name in read_only))
    if agent.mcp_servers:
        served = runs.loop.wait_for(runs.mcp.tools_for(agent.tenant_id, agent.mcp_servers))
        offered += [Offered(tool.name, tool.read_only, server=tool.server) for tool in served]
    return offered


def named_in(names: Sequence[str], offered: Sequence[Offered]) -> list[str]:
    """A capability's name stands for all its tools."""
    return list(dict.fromkeys([*names, *(tool.name for tool in offered if tool.capability in names)]))


def handlings(offered: Sequence[Offered], scenarios: Sequence[Scenario], terms: Terms) -> list[ToolInReplay]:
    stubbed_in = Counter(name for scenario in scenarios for name in {stub.tool for stub in scenario.stubs})
    live, stubbed = named_in(terms.live_tools, offered), named_in(terms.stubbed_tools, offered)
    rows = []
    for tool in offered:
        row = ToolInReplay(name=tool.name, handling="blocked", server=tool.server, stubbed_in=stubbed_in[tool.name])
        if tool.harmless:
            row.handling = "read_only"
        elif is_sandboxed(tool.server) and (tool.name in live or tool.name not in stubbed):
            row.handling = "sandbox"
        elif tool.name in live:
            row.handling = "live"
        elif tool.name in stubbed or row.stubbed_in:
            row.handling = "stubbed"
        rows.append(row)
    return rows
