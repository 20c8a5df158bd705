"""Adds up an agent's runs and its reported traces. A run's own trace is left out, so that it counts once."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from pilothouse.agents.models import Agent
from pilothouse.agents.owners import Owners
from pilothouse.metrics.agents.schemas import RunSources
from pilothouse.metrics.period import percent
from pilothouse.metrics.table import Sums, Table
from pilothouse.metrics.window import Window
from pilothouse.runs.models import Run
from pilothouse.traces.senders import LIVE_SOURCES
from pilothouse.traces.store.interface import (
    COUNT,
    DURATION_US,
    FLAGGED,
    NANODOLLARS,
    TOKENS_IN,
    TOKENS_OUT,
    Label,
    TraceStore,
)

_ENDED = ("complete", "failed")


class RunSums(NamedTuple):
    status: str
    runs: int
    total_ms: float | None
    timed: int
    tokens: int
    cost: float | None
    newest: datetime


@dataclass
class Tally:
    statuses: Counter[str] = field(default_factory=Counter)
    reported: int = 0
    total_ms: float = 0
    timed: int = 0
    tokens: int = 0
    cost: float | None = None
    last_run_at: datetime | None = None

    @property
    def runs(self) -> int:
        return self.statuses.total()

    @property
    def sources(self) -> RunSources:
        return RunSources(platform=self.runs - self.reported, telemetry=self.reported)

    @property
    def success_rate(self) -> float | None:
        """A run that waits, or that someone cancelled, is neither a success nor a failure."""
        ended = sum(self.statuses[status] for status in _ENDED)
        return percent(self.statuses["complete"], ended) if ended else None

    @property
    def avg_duration_ms(self) -> float | None:
        return round(self.total_ms / self.timed, 3) if self.timed else None

    def add_runs(self, sums: RunSums) -> None:
        self._add_outcomes(sums.status, sums.runs, sums.total_ms or 0, sums.timed)
        self.tokens += int(sums.tokens)
        self._add_cost(sums.cost)
        self.last_run_at = max(self.last_run_at or sums.newest, sums.newest)

    def add_traces(self, label: Label, sums: Sums) -> None:
        if label.kind == "request":
            self.reported += (count := sums[COUNT])
            self._add_outcomes("failed" if label.name else "complete", count, sums[DURATION_US] / 1000, count)
        elif label.kind == "model":
            self.tokens += (tokens := sums[TOKENS_IN] + sums[TOKENS_OUT])
            if sums[NANODOLLARS] or (tokens and not sums[FLAGGED]):
                self._add_cost(sums[NANODOLLARS] / 1e9)

    def _add_outcomes(self, status: str, count: int, total_ms: float, timed: int) -> None:
        self.statuses[status] += count
        if status in _ENDED:
            self.total_ms += total_ms
            self.timed += timed

    def _add_cost(self, cost: float | None) -> None:
        if cost is not None:
            self.cost = round((self.cost or 0) + cost, 9)


def reporter_of(label: Label, owners: Owners) -> Agent | None:
    """None also for the trace of one of the console's own runs."""
    if label.source not in LIVE_SOURCES or (label.agent_id and label.source != "app"):
        return None
    return owners.of(label.service, label.agent, label.action, label.agent_id)


def trace_table(store: TraceStore, tenant_id: str, window: Window) -> Table:
    aggregate = store.aggregate(tenant_id, window.bucket_minutes, window.first, window.last)
    return Table.of(aggregate).between(window.first, window.last).where(lambda label: label.kind != "tool")


def run_sums(
    session: Session, window: Window, key: ColumnElement[Any], *conditions: ColumnElement[bool]
) -> Iterator[tuple[Any, RunSums]]:
    """For each value of `key` and each status."""
    sums = (
        func.count(Run.id),
        func.sum(Run.duration_ms),
        func.count(Run.duration_ms),
        func.sum(Run.input_tokens + Run.output_tokens),
        func.sum(Run.cost),
        func.max(Run.created_at),
    )
    wanted = (Run.created_at >= window.start_of(0), Run.source.in_(LIVE_SOURCES), *conditions)
    for value, *rest in session.execute(select(key, Run.status, *sums).where(*wanted).group_by(key, Run.status)):
        yield value, RunSums._make(rest)
