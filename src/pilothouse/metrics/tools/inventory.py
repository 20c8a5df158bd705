"""Every tool that traces, runs or agents tell of, one row each. Nothing is registered."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import get_args

from pilothouse.access.caller import Caller
from pilothouse.agents.records import require_reading
from pilothouse.metrics.period import percent
from pilothouse.metrics.tools.samples import Sampler, Seen
from pilothouse.metrics.tools.schemas import Evidence, Origin, ToolRow
from pilothouse.metrics.tools.usage import Stretch, Usage, usages
from pilothouse.runs.feature import Runs
from pilothouse.runs.mcp.naming import split_name
from pilothouse.runs.tools.setup import Setup
from pilothouse.traces.store.interface import Summary, moment_at

# Only so many of the busiest tools and agents have their traces read.
SAMPLED_TOOLS, SAMPLED_AGENTS = 200, 50
_SOURCE_LABELS = {"builtin": "Toolbox", "agent": "Your code"}


class Inventory:
    def __init__(self, runs: Runs, caller: Caller, hours: int) -> None:
        require_reading(caller)
        self._shows_content = caller.has_scope("traces:read")
        self.stretch, self.setup = Stretch.of(hours), Setup(runs, caller.tenant_id)
        self._usage, busiest_agents = usages(runs.traces, caller.tenant_id, self.stretch)
        self._offers: dict[str, Seen] = {}
        self._offered_to: dict[str, set[str]] = defaultdict(set)
        self._configured_by: dict[str, set[str]] = defaultdict(set)
        self._configured_as: dict[str, tuple[str, str]] = {}
        self._read_agents()
        sampler = Sampler(runs.traces.store, caller.tenant_id, self.stretch)
        sampled = {name: self._usage[name] for name in self._most_called_first(self._usage)[:SAMPLED_TOOLS]}
        self._first, self._newest = sampler.first_calls(sampled), sampler.newest_calls(sampled)
        self._failed = sampler.newest_failures(sampled) if self._shows_content else {}
        of_agents = sampler.newest_of_agents(busiest_agents, SAMPLED_AGENTS)
        self._samples = sampler.read([*self._newest.values(), *self._failed.values(), *of_agents])
        self._read_offers(of_agents)
        names = self._most_called_first({*self._usage, *self._offered_to, *self._configured_by})
        self.rows = [self._row(name) for name in names]

    def origins(self) -> dict[Origin, int]:
        counts = Counter(row.origin for row in self.rows)
        return {origin: counts[origin] for origin in get_args(Origin)}

    def sources(self) -> dict[Evidence, int]:
        counts = Counter(evidence for row in self.rows for evidence in row.detected_from)
        return {evidence: counts[evidence] for evidence in get_args(Evidence)}

    def idle_row(self, server: str, name: str) -> ToolRow:
        """For a server's tool that nothing has or calls."""
        return self._assembled(name, name, "mcp", server, Usage(), Seen())

    def _read_agents(self) -> None:
        for agent in self.setup.agents:
            if agent.status == "observed":
                for name in agent.tools:
                    self._offered_to[name].add(agent.agent_class_name or agent.name)
                continue
            served = self.setup.mcp_tools_of(agent)
            self._configured_as |= served
            for name in (*self.setup.functions_of(agent), *served):
                self._configured_by[name].add(agent.name)

    def _read_offers(self, summaries: list[Summary]) -> None:
        for summary in summaries:
            for name, seen in self._samples[summary.trace_id].tools.items():
                if seen.offered:
                    self._offers.setdefault(name, seen)
                    self._offered_to[name].add(summary.agent_name)

    def _most_called_first(self, names: Iterable[str]) -> list[str]:
        return sorted(names, key=lambda name: (-self._usage.get(name, Usage()).calls, name))

    def _row(self, name: str) -> ToolRow:
        usage = self._usage.get(name, Usage())
        first, newest, failed = self._first.get(name), self._newest.get(name), self._failed.get(name)
        seen = self._samples[newest.trace_id].of(name) if newest else Seen()
        origin, server, base_name = self._origin(name, seen)
        row = self._assembled(name, base_name, origin, server, usage, seen)
        row.first_seen = moment_at(first.start_us) if first else usage.first_result_at
        row.last_seen = moment_at(newest.start_us) if newest else usage.last_result_at
        if self._shows_content and newest:
            row.sample_arguments, row.sample_trace_id = seen.arguments, newest.trace_id
        if failed and (error := self._samples[failed.trace_id].of(name).error):
            row.last_error, row.last_error_trace_id = error, failed.trace_id
        row.configured_by = sorted(self._configured_by.get(name, ()))
        row.agents = sorted(usage.agents | self._offered_to.get(name, set()))
        offered = seen.offered or name in self._offered_to
        told = offered, usage.traced, usage.requested, usage.results, row.configured_by
        row.detected_from = [evidence for evidence, tells in zip(get_args(Evidence), told, strict=True) if tells]
        row.declared = offered or bool(row.configured_by)
        return row

    def _origin(self, name: str, seen: Seen) -> tuple[Origin, str | None, str]:
        server, base_name = self._configured_as.get(name) or split_name(name)
        if server := seen.server or server:
            return "mcp", server, seen.base_name or base_name
        if name in self.setup.builtin:
            return "builtin", None, name
        if name not in self.setup.declared and (server := self.setup.server_listing(name)):
            return "mcp", server, name
        return "agent", None, name

    def _assembled(
        self, name: str, base_name: str, origin: Origin, server: str | None, usage: Usage, seen: Seen
    ) -> ToolRow:
        known, offer = self.setup.definition(base_name, server), self._offers.get(name, seen)
        return ToolRow(
            name=name,
            base_name=base_name,
            origin=origin,
            mcp_server=server,
            source_label=self.setup.server_name(server) if server else _SOURCE_LABELS[origin],
            description=(known.description if known else seen.description or offer.description) or None,
            parameters=known.parameters if known else seen.parameters or offer.parameters,
            calls=usage.calls,
            traced_calls=usage.traced,
            requested=usage.requested,
            results=usage.results,
            errors=usage.errors,
            error_rate=percent(usage.errors, usage.calls),
            avg_duration_ms=round(usage.traced_us / usage.traced / 1000, 3) if usage.traced else None,
            unused=not usage.calls,
            declared=False,
            agents=[],
            configured_by=[],
            detected_from=[],
            sample_arguments=None,
            sample_trace_id=None,
            last_error=None,
            last_error_trace_id=None,
            first_seen=None,
            last_seen=None,
        )
