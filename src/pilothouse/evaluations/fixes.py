"""Fix items as the console shows them: with the server behind each tool, and the page on which to act."""

from urllib.parse import urlencode

from pilothouse.agents.configuration import choice_of
from pilothouse.agents.models import Agent
from pilothouse.runs.feature import Runs
from pilothouse.runs.mcp.catalog import CATALOG
from pilothouse.runs.mcp.naming import split_name
from pilothouse.runs.tools.setup import Setup
from pilothouse.scoring.fixes import fix_items
from pilothouse.scoring.report import FixAction, FixItem, FixServer, Report


def resolved_fixes(runs: Runs, agent: Agent, report: Report) -> list[FixItem]:
    """They describe the agent and the servers as they are now, not as they were for the run."""
    if items := fix_items(report):
        resolver = _Resolver(Setup(runs, agent.tenant_id), agent)
        for item in items:
            resolver.resolve(item)
    return items


class _Resolver:
    def __init__(self, setup: Setup, agent: Agent) -> None:
        self._setup, self._agent = setup, agent
        self._enabled = {choice_of(entry)[0] for entry in agent.mcp_servers}
        self._served = setup.mcp_tools_of(agent)
        self._own = set(setup.functions_of(agent))

    def resolve(self, item: FixItem) -> None:
        keys = [self._server_of(tool.name) for tool in item.tools]
        for tool, key in zip(item.tools, keys, strict=True):
            tool.server = key and self._setup.server_name(key)
        if len(set(keys)) == 1 and (key := keys[0]):
            item.server = FixServer(key=key, name=self._setup.server_name(key), status="unknown")
            if key in self._enabled:
                item.server.status = "enabled"
            elif key in self._setup.servers or key in CATALOG:
                item.server.status = "available"
        item.action = self._action(item)

    def _server_of(self, tool: str) -> str | None:
        if tool in self._served:
            return self._served[tool][0]
        if tool in self._own or tool in self._setup.declared:
            return None
        return split_name(tool)[0] or self._setup.server_listing(tool)

    def _action(self, item: FixItem) -> FixAction:
        agent, names = self._agent, [tool.name for tool in item.tools]
        if item.fault == "run_error" and item.kind == "fault":
            if agent.status == "observed":
                return self._on_agent("Check the agent’s target", "target")
            return FixAction(label="Check the providers", hint="Settings", path="/settings/providers")
        if item.kind == "instruction" or not (names or item.fault == "missing_capability"):
            return self._on_agent(f"Open {agent.name}’s instructions", "instructions")
        if item.fault == "tool_error":
            tool = f"?{urlencode({'tool': names[0]})}" if len(names) == 1 else ""
            return FixAction(
                label="Open the failing " + ("tool" if tool else "tools"), hint="Tools", path=f"/tools{tool}"
            )
        if item.server and item.server.status != "enabled":
            path = f"/mcp-services?{urlencode({'server': item.server.key})}"
            hint = "Check it in MCP Services, and then turn it on in the agent’s Tools tab"
            return FixAction(label=f"Enable {item.server.name} for {agent.name}", hint=hint, path=path)
        if names and all(name in self._own or name in self._served for name in names):
            return self._on_agent(f"Open {agent.name}’s instructions", "instructions")
        if names and all(item.server or self._setup.definition(name, None) for name in names):
            return self._on_agent(f"Choose {agent.name}’s tools", "tools")
        return FixAction(label="See which tools there are", hint="Tools", path="/tools")

    def _on_agent(self, label: str, tab: str) -> FixAction:
        return FixAction(label=label, hint="Agents", path=f"/agents/{self._agent.id}?tab={tab}")
