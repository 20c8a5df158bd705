"""All the tools that one agent has or could have, with its own use of each."""

from collections.abc import Sequence
from typing import Any

from pilothouse.access.caller import Caller
from pilothouse.agents.configuration import choice_of
from pilothouse.agents.models import Agent
from pilothouse.agents.records import read_agent, require_reading
from pilothouse.metrics.tools.samples import Sample, Sampler
from pilothouse.metrics.tools.sandboxes import SandboxServer, sandbox_servers
from pilothouse.metrics.tools.schemas import Roster, RosterService, RosterTool
from pilothouse.metrics.tools.usage import Stretch, Usages, usages
from pilothouse.runs.feature import Runs
from pilothouse.runs.mcp.naming import offered_name
from pilothouse.runs.tools.setup import Setup, brings_own_tools
from pilothouse.traces.store.interface import moment_at


def tool_roster(runs: Runs, caller: Caller, agent_id: str | None, hours: int) -> Roster:
    """With no agent, it is what a new one can choose from."""
    require_reading(caller)
    stretch = Stretch.of(hours)
    if agent_id is None:
        agent, used = Agent(tools=[], mcp_servers=[], locked_approvals=[]), Usages({}, {})
    else:
        agent = read_agent(runs.platform.database, caller, agent_id)
        used = usages(runs.traces, caller.tenant_id, stretch, agent)
    setup = Setup(runs, caller.tenant_id)
    can_have_servers = agent.status != "observed" and agent.declared_as in (None, "configuration")
    keys = [key for key, _ in map(choice_of, agent.mcp_servers)]
    sandboxes = sandbox_servers(runs, caller.tenant_id, keys) if can_have_servers else {}
    setup.served |= {key: sandbox.tools for key, sandbox in sandboxes.items()}
    rows = _Rows(setup, Sampler(runs.traces.store, caller.tenant_id, stretch), agent, used)
    return Roster(
        window_hours=stretch.hours,
        since=stretch.since,
        usage_available=bool(used.agents or used.by_tool),
        trace_agent=rows.trace_agent,
        services=rows.services(sandboxes),
        tools=rows.tools(),
    )


class _Rows:
    def __init__(self, setup: Setup, sampler: Sampler, agent: Agent, used: Usages) -> None:
        self._setup, self._sampler, self._agent, self._usage = setup, sampler, agent, used.by_tool
        self._editable = agent.status != "observed" and not agent.declared_as
        self._trace_agents, self.trace_agent = used.agents, next(iter(used.agents), None)
        self._newest = sampler.newest_calls(used.by_tool, agent=self.trace_agent) if self.trace_agent else {}

    def tools(self) -> list[RosterTool]:
        setup, has = self._setup, self._agent.tools
        ours = [] if brings_own_tools(self._agent) else has
        rows = [
            self._row(
                key,
                [tool.name for tool in toolset.tools],
                name=toolset.label,
                source="dashboard",
                kind="capability",
                description=toolset.description,
                enabled=key in ours,
                read_only=all(tool.read_only for tool in toolset.tools),
            )
            for key, toolset in setup.toolsets.items()
        ]
        rows += [
            self._row(
                key,
                [key],
                kind="schema" if tool.model else "function",
                model=tool.model,
                description=tool.description,
                enabled=key in ours,
                read_only=tool.read_only,
                approval_locked=tool.approval or key in self._agent.locked_approvals,
            )
            for key, tool in setup.declared.items()
        ]
        own = [key for key in has if key not in ours or not (key in setup.toolsets or key in setup.declared)]
        newest = self._sampler.newest_of_agents(self._trace_agents, 1) if own else []
        sample = next(iter(self._sampler.read(newest).values()), Sample())
        return rows + [
            self._row(key, [key], kind="own", description=sample.of(key).description, enabled=True) for key in own
        ]

    def services(self, sandboxes: dict[str, SandboxServer]) -> list[RosterService]:
        choices = dict(map(choice_of, self._agent.mcp_servers))
        offered = {place: name for name, place in self._setup.mcp_tools_of(self._agent).items()}
        keys = dict.fromkeys([*self._setup.servers, *sandboxes, *choices])
        services = [self._service(key, choices, offered) for key in keys]
        for service in services:
            if sandbox := sandboxes.get(service.key):
                service.name, service.error, service.saved = sandbox.name, sandbox.error, True
                service.description = "Its tools take the place of the agent's own of the same name, until it stops."
        return services

    def _service(
        self, key: str, choices: dict[str, list[str] | None], offered: dict[tuple[str, str], str]
    ) -> RosterService:
        saved, served = self._setup.servers.get(key), self._setup.served.get(key, {})
        tools = [
            self._row(
                name,
                [name],
                traced_as={offered.get((key, name), ""), offered_name(key, name, clashes=True)},
                source="mcp",
                kind="mcp",
                description=served.get(name, {}).get("description"),
                enabled=(key, name) in offered,
                read_only=served.get(name, {}).get("read_only", False),
            )
            for name in dict.fromkeys([*served, *(choices.get(key) or ())])
        ]
        return RosterService(
            key=key,
            name=self._setup.server_name(key),
            description=saved.description if saved else None,
            saved=saved is not None,
            error=saved.error if saved else None,
            enabled=key in choices,
            calls=sum(tool.calls for tool in tools),
            errors=sum(tool.errors for tool in tools),
            tools=tools,
        )

    def _row(self, key: str, functions: Sequence[str], traced_as: set[str] | None = None, **fields: Any) -> RosterTool:
        used = {name: self._usage[name] for name in traced_as or functions if name in self._usage}
        traced = sum(usage.traced for usage in used.values())
        newest = [(self._newest.get(name), usage) for name, usage in used.items()]
        seen = [moment_at(summary.start_us) if summary else usage.last_result_at for summary, usage in newest]
        unless_given = {
            "name": key,
            "source": "agent_defined",
            "read_only": False,
            "approval_locked": all(name in self._agent.locked_approvals for name in functions),
        }
        return RosterTool(
            key=key,
            editable=self._editable,
            approval_names=list(functions),
            traced_as=max(used, key=lambda name: used[name].calls, default=None),
            failed_as=max(
                filter(lambda name: used[name].errors, used), key=lambda name: used[name].errors, default=None
            ),
            calls=sum(usage.calls for usage in used.values()),
            errors=sum(usage.errors for usage in used.values()),
            avg_duration_ms=round(sum(each.traced_us for each in used.values()) / traced / 1000, 3) if traced else None,
            last_seen=max(filter(None, seen), default=None),
            **unless_given | fields,
        )
