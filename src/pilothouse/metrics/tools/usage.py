"""How often each tool was called, from the trace store's sums and from the results that runs stored."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import numpy as np
from sqlalchemy import func, select

from pilothouse.agents.models import Agent
from pilothouse.agents.owners import Owners
from pilothouse.core.database import Database
from pilothouse.metrics.schemas import MetricsQuery
from pilothouse.metrics.table import Table
from pilothouse.metrics.window import Window
from pilothouse.runs.errors import DECLINED
from pilothouse.runs.models import Message, Run
from pilothouse.traces.feature import Traces
from pilothouse.traces.senders import LIVE_SOURCES
from pilothouse.traces.store.interface import COUNT, FLAGGED, REQUESTED, TIMED_CALLS, TOOL_US, Label, moment_at

MAX_HOURS = 2160
MAX_STORED_RESULTS = 20_000
_DAY_MINUTES = 1440


class Stretch(NamedTuple):
    hours: int
    window: Window

    @classmethod
    def of(cls, hours: int) -> "Stretch":
        """Up to 30 days it is the Metrics page's window, so the two agree and share their sums."""
        hours = min(max(hours, 1), MAX_HOURS)
        window = Window.asked_for(MetricsQuery(hours=hours))
        if window.minutes < hours * 60:
            days = math.ceil(hours / 24)
            window = Window("custom", _DAY_MINUTES, int(time.time()) // 60 // _DAY_MINUTES - days + 1, days)
        return cls(hours, window)

    @property
    def since(self) -> datetime:
        return moment_at(self.bounds_us(self.window.first)[0])

    def bounds_us(self, first: int, last: int | None = None) -> tuple[int, int]:
        size = self.window.bucket_minutes * 60_000_000
        return first * size, ((last or first) + 1) * size - 1


@dataclass
class Usage:
    # Each call once, whether a span, a model's request or both tell of it.
    in_traces: int = 0
    failed_in_traces: int = 0
    traced: int = 0
    traced_us: int = 0
    requested: int = 0
    results: int = 0
    failed_results: int = 0
    agents: set[str] = field(default_factory=set)
    first_bucket: int | None = None
    last_bucket: int | None = None
    last_failure_bucket: int | None = None
    first_result_at: datetime | None = None
    last_result_at: datetime | None = None

    @property
    def calls(self) -> int:
        return max(self.in_traces, self.results)

    @property
    def errors(self) -> int:
        return max(self.failed_in_traces, self.failed_results)


class Usages(NamedTuple):
    by_tool: dict[str, Usage]
    # The agents that have traces in the window, the busiest first.
    agents: list[str]


def usages(traces: Traces, tenant_id: str, stretch: Stretch, agent: Agent | None = None) -> Usages:
    window, is_own = stretch.window, _belonging_to(agent, traces.platform.database)
    aggregate = traces.store.aggregate(tenant_id, window.bucket_minutes, window.first, window.last)
    table = Table.of(aggregate).where(lambda label: label.source in LIVE_SOURCES and is_own(label))
    by_tool = _traced(table.of_kind("tool"))
    _add_stored_results(by_tool, traces, tenant_id, stretch, agent)
    requests = table.of_kind("request").sums_by(lambda label: label.agent)
    return Usages(by_tool, sorted(requests, key=lambda name: -requests[name][COUNT]))


def _belonging_to(agent: Agent | None, database: Database) -> Callable[[Label], bool]:
    if agent is None:
        return lambda _: True
    with database.read(agent.tenant_id) as session:
        owners = Owners.read(session)
    own = owners.by_id.get(agent.id, agent)
    return lambda label: owners.of(label.service, label.agent, label.action, label.agent_id) is own


def _traced(table: Table) -> dict[str, Usage]:
    names = list({label.name for label in table.labels})
    number_of = {name: number for number, name in enumerate(names)}
    tool = np.array([number_of[label.name] for label in table.labels], np.int64)[table.label]
    first, last, last_failure = np.full(len(names), 2**62), np.zeros(len(names), int), np.zeros(len(names), int)
    np.minimum.at(first, tool, table.bucket)
    np.maximum.at(last, tool, table.bucket)
    np.maximum.at(last_failure, tool, table.bucket * (table.sums[:, FLAGGED] > 0))
    by_tool = {
        name: Usage(
            in_traces=sums[COUNT],
            failed_in_traces=sums[FLAGGED],
            traced=sums[TIMED_CALLS],
            traced_us=sums[TOOL_US],
            requested=sums[REQUESTED],
            first_bucket=int(first[number_of[name]]),
            last_bucket=int(last[number_of[name]]),
            last_failure_bucket=int(last_failure[number_of[name]]) or None,
        )
        for name, sums in table.sums_by(lambda label: label.name).items()
        if name
    }
    for name, agent in table.sums_by(lambda label: (label.name, label.agent)):
        if name:
            by_tool[name].agents.add(agent)
    return by_tool


def _add_stored_results(
    by_tool: dict[str, Usage], traces: Traces, tenant_id: str, stretch: Stretch, agent: Agent | None
) -> None:
    recent = (
        select(Message.tool_name, Message.tool_error, Message.created_at, Run.agent_id)
        .join(Run, Run.id == Message.run_id)
        .where(Run.created_at >= stretch.since, Run.source.in_(LIVE_SOURCES), Message.role == "tool")
        .where(*([Run.agent_id == agent.id] if agent else []))
        .order_by(Run.created_at.desc())
        .limit(MAX_STORED_RESULTS)
        .subquery()
    )
    failures = func.count(func.nullif(recent.c.tool_error, DECLINED))
    counts = func.count(), failures, func.min(recent.c.created_at), func.max(recent.c.created_at)
    grouped = select(Agent.name, recent.c.tool_name, *counts).join(recent, recent.c.agent_id == Agent.id)
    with traces.platform.database.read(tenant_id) as session:
        rows = session.execute(grouped.group_by(Agent.name, recent.c.tool_name)).all()
    for agent_name, tool_name, results, failed, first, last in rows:
        usage = by_tool.setdefault(tool_name or "unknown", Usage())
        usage.results += results
        usage.failed_results += failed
        usage.agents.add(agent_name)
        usage.first_result_at = min(usage.first_result_at or first, first)
        usage.last_result_at = max(usage.last_result_at or last, last)
