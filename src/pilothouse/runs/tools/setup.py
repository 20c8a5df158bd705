"""The tools that are set up here, and the agents that have them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import load_only

from pilothouse.agents.configuration import choice_of
from pilothouse.agents.models import Agent, DeclaredTool, McpServer
from pilothouse.core.database import NO_TENANT
from pilothouse.runs.feature import Runs
from pilothouse.runs.mcp.catalog import CATALOG
from pilothouse.runs.mcp.naming import offered_names


class Definition(NamedTuple):
    description: str
    parameters: dict[str, Any]


def brings_own_tools(agent: Agent) -> bool:
    """Then its `search` is its own function, and not our capability of that name."""
    return agent.status == "observed" or agent.declared_as == "pydantic_ai"


class Setup:
    def __init__(self, runs: Runs, tenant_id: str) -> None:
        self.toolsets = runs.toolsets
        self.builtin = {tool.name: tool for toolset in runs.toolsets.values() for tool in toolset.tools}
        with runs.platform.database.read(NO_TENANT) as session:
            self.declared = {row.name: row for row in session.scalars(select(DeclaredTool).order_by(DeclaredTool.name))}
        with runs.platform.database.read(tenant_id) as session:
            self.servers = {row.key: row for row in session.scalars(select(McpServer).order_by(McpServer.key))}
            needed = load_only(
                Agent.name, Agent.status, Agent.declared_as, Agent.agent_class_name, Agent.tools, Agent.mcp_servers
            )
            self.agents = list(session.scalars(select(Agent).options(needed).where(Agent.status != "archived")))
        self.served = {key: {tool["name"]: tool for tool in server.tools} for key, server in self.servers.items()}

    def server_listing(self, name: str) -> str | None:
        saved = (key for key, tools in self.served.items() if name in tools)
        return next(saved, None) or next((key for key, entry in CATALOG.items() if name in entry.tools), None)

    def server_name(self, key: str) -> str:
        known = self.servers.get(key) or CATALOG.get(key)
        return known.name if known else key

    def definition(self, name: str, server: str | None) -> Definition | None:
        if server:
            served = self.served.get(server, {}).get(name)
            return Definition(served["description"], served["parameters"]) if served else None
        own = self.builtin.get(name) or self.declared.get(name)
        return Definition(own.description, own.parameters) if own else None

    def functions_of(self, agent: Agent) -> Iterator[str]:
        for name in agent.tools:
            toolset = None if brings_own_tools(agent) else self.toolsets.get(name)
            yield from [tool.name for tool in toolset.tools] if toolset else [name]

    def mcp_tools_of(self, agent: Agent) -> dict[str, tuple[str, str]]:
        """By the name that its runs offer: the server's key, and the server's own name for the tool."""
        served = [
            (key, name)
            for key, chosen in map(choice_of, agent.mcp_servers)
            for name in (self.served.get(key, ()) if chosen is None else chosen)
        ]
        return dict(zip(offered_names(served, self.declared), served, strict=True))
