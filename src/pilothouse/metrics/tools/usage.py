"""How often each tool was called, from the trace store's sums and from the results that runs stored."""

import math
from collections import Counter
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
from pilothouse.metrics.table import Sums, Table
from pilothouse.metrics.window import MINUTE_US, Window
from pilothouse.runs.errors import DECLINED
from pilothouse.runs.models import Message, Run
from pilothouse.traces.feature import Traces
from pilothouse.traces.senders import LIVE_SOURCES
from pilothouse.traces.store.interface import COUNT, FLAGGED, REQUESTED, TIMED_CALLS, TOOL_US, Aggregate, Bounds, Label

MAX_HOURS = 2160
MAX_STORED_RESULTS = 20_000


class Stretch(NamedTuple):
    hours: int
    window: Window

    @classmethod
    def of(cls, hours: int) -> "Stretch":
        """Up to 30 days it is the Metrics page's window, so the two agree and share their sums."""
        hours = min(max(hours, 1), MAX_HOURS)
        window = Window.asked_for(MetricsQuery(hours=hours))
        return cls(hours, window if window.minutes >= hours * 60 else Window.of_days(math.ceil(hours / 24)))

    @property
    def since(self) -> datetime:
        return self.window.start_of(0)

    def from_minute(self, minute: int) -> Bounds:
        """To the end of its bucket."""
        size = self.window.bucket_minutes
        return minute * MINUTE_US, (minute // size + 1) * size * MINUTE_US - 1

    def through_minute(self, minute: int) -> Bounds:
        """From the start of its bucket."""
        size = self.window.bucket_minutes
        return minute // size * size * MINUTE_US, (minute + 1) * MINUTE_US - 1


class Minutes(NamedTuple):
    first: int
    last: int
    failure: int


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
    # Where to look for its first and last trace and its last failure. 0 if no trace has one.
    first_minute: int = 0
    last_minute: int = 0
    failure_minute: int = 0
    first_result_at: datetime | None = None
    last_result_at: datetime | None = None

    @property
    def calls(self) -> int:
        return max(self.in_traces, self.results)

    @property
    def errors(self) -> int:
        return max(self.failed_in_traces, self.failed_results)

    def add_traces(self, agent: str, sums: Sums, minutes: Minutes) -> None:
        self.in_traces += sums[COUNT]
        self.failed_in_traces += sums[FLAGGED]
        self.traced += sums[TIMED_CALLS]
        self.traced_us += sums[TOOL_US]
        self.requested += sums[REQUESTED]
        self.agents.add(agent)
        self.first_minute = min(self.first_minute or minutes.first, minutes.first)
        self.last_minute = max(self.last_minute, minutes.last)
        self.failure_minute = max(self.failure_minute, minutes.failure)


class Usages(NamedTuple):
    by_tool: dict[str, Usage]
    # The agents that have traces in the window, the busiest first, each with the minute of its last.
    agents: dict[str, int]


def usages(traces: Traces, tenant_id: str, stretch: Stretch, agent: Agent | None = None) -> Usages:
    window, is_own = stretch.window, _belonging_to(agent, traces.platform.database)
    aggregate = traces.store.aggregate(tenant_id, window.bucket_minutes, window.first, window.last)
    table = Table.of(aggregate).where(lambda label: label.source in LIVE_SOURCES and is_own(label))
    minutes = _minutes(aggregate)
    by_tool: dict[str, Usage] = {}
    requests, last_minutes = Counter[str](), Counter[str]()
    for label, sums in table.sums_by(lambda label: label).items():
        if label.kind == "tool" and label.name:
            by_tool.setdefault(label.name, Usage()).add_traces(label.agent, sums, minutes[label])
        elif label.kind == "request":
            requests[label.agent] += sums[COUNT]
            last_minutes[label.agent] = max(last_minutes[label.agent], minutes[label].last)
    _add_stored_results(by_tool, traces, tenant_id, stretch, agent)
    return Usages(by_tool, {name: last_minutes[name] for name, _ in requests.most_common()})


def _belonging_to(agent: Agent | None, database: Database) -> Callable[[Label], bool]:
    if agent is None:
        return lambda _: True
    with database.read(agent.tenant_id) as session:
        owners = Owners.read(session)
    own = owners.by_id.get(agent.id, agent)
    return lambda label: owners.of(label.service, label.agent, label.action, label.agent_id) is own


def _minutes(aggregate: Aggregate) -> dict[Label, Minutes]:
    labels, (firsts, lasts) = aggregate.labels, aggregate.minutes.T
    first, last, failure = (np.full(len(labels), start) for start in (2**62, 0, 0))
    np.minimum.at(first, aggregate.label, firsts)
    np.maximum.at(last, aggregate.label, lasts)
    np.maximum.at(failure, aggregate.label, lasts * (aggregate.sums[:, FLAGGED] > 0))
    return dict(zip(labels, map(Minutes, first.tolist(), last.tolist(), failure.tolist()), strict=True))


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
