"""An agent's runs in this console and its reported traces, as one list."""

import math
from datetime import UTC, datetime, time, timedelta
from typing import Any

from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.agents.models import Agent
from pilothouse.agents.owners import Owners
from pilothouse.agents.records import find_agent
from pilothouse.core.database import now
from pilothouse.core.errors import Invalid
from pilothouse.metrics.agents.schemas import (
    FIRST_DAY,
    FURTHEST_RUN,
    LAST_DAY,
    AgentRun,
    AgentRunQuery,
    AgentRuns,
    AgentRunsMeta,
    RunSort,
)
from pilothouse.metrics.agents.tallies import reporter_of
from pilothouse.runs.models import Run
from pilothouse.runs.views import run_summary
from pilothouse.traces.feature import Traces
from pilothouse.traces.senders import LIVE_SOURCES, senders_of
from pilothouse.traces.store.interface import Ranking, Search, Summary, micros, moment_at

_MOST_A_PAGE = 200
_RANKINGS: dict[RunSort, Ranking] = {"recent": "start_us", "longest": "duration_us", "cost": "cost", "tokens": "tokens"}
_RUN_FIGURES: dict[RunSort, ColumnElement[Any]] = {
    "longest": func.coalesce(Run.duration_ms, 0),
    "cost": func.coalesce(Run.cost, 0),
    "tokens": Run.input_tokens + Run.output_tokens,
}


def list_runs(traces: Traces, caller: Caller, agent_id: str, query: AgentRunQuery) -> AgentRuns:
    caller.require_scope("runs:read")
    query = query.model_copy(update={"per_page": min(query.per_page, _MOST_A_PAGE)})
    with traces.platform.database.read(caller.tenant_id) as session:
        history = History(traces, caller, session, find_agent(session, agent_id), Owners.read(session))
        total = history.count(query)
        skipped = (query.page - 1) * query.per_page
        if FURTHEST_RUN <= skipped < total:
            raise Invalid(f"Pages reach {FURTHEST_RUN:,} runs deep. Narrow the list, or page through the traces.")
        runs = history.page(query) if skipped < total else []
    last_page = max(1, math.ceil(min(total, FURTHEST_RUN) / query.per_page))
    meta = AgentRunsMeta(page=query.page, per_page=query.per_page, total=total, sort=query.sort, last_page=last_page)
    return AgentRuns(runs=runs, meta=meta)


class History:
    """A key gets runs only with `runs:read`, and reported traces only with `traces:read`."""

    def __init__(self, traces: Traces, caller: Caller, session: Session, agent: Agent, owners: Owners) -> None:
        self._store, self._caller, self._session, self._agent = traces.store, caller, session, agent
        labels = traces.store.labels(caller.tenant_id)
        self._senders = senders_of(label for label in labels if reporter_of(label, owners) is agent)

    def count(self, query: AgentRunQuery) -> int:
        conditions, search = self._run_conditions(query), self._search(query)
        runs = self._session.scalar(select(func.count(Run.id)).where(*conditions)) if conditions else 0
        return (runs or 0) + (self._store.count(self._caller.tenant_id, search) if search else 0)

    def page(self, query: AgentRunQuery) -> list[AgentRun]:
        """Each side gives its first rows up to the page's end. Only the runs that fall on the page are read whole."""
        reach = query.page * query.per_page
        ranked: list[tuple[float, datetime, str | Summary]] = []
        if conditions := self._run_conditions(query):
            figures = [_RUN_FIGURES[query.sort]] if query.sort in _RUN_FIGURES else []
            order = [column.desc() for column in (*figures, Run.created_at, Run.id)]
            wanted = select(Run.id, Run.created_at, *figures).where(*conditions).order_by(*order).limit(reach)
            ranked += [(sum(figure), at, id) for id, at, *figure in self._session.execute(wanted)]
        if search := self._search(query):
            summaries = self._store.ranked(self._caller.tenant_id, search, _RANKINGS[query.sort], reach)
            ranked += [(_figure(each, query.sort), moment_at(each.start_us), each) for each in summaries]
        ranked.sort(key=lambda entry: entry[:2], reverse=True)
        shown = ranked[reach - query.per_page : reach]
        # By their times too, or SQLite looks for the ids among all of the tenant's runs.
        times = {entry: at for _, at, entry in shown if isinstance(entry, str)}
        whole = select(Run).where(Run.id.in_(times), Run.created_at.in_(times.values()))
        runs = {run.id: run for run in self._session.scalars(whole)} if times else {}
        return [
            self._reported(entry) if isinstance(entry, Summary) else _dashboard(runs[entry])
            for _, _, entry in shown
            if isinstance(entry, Summary) or entry in runs
        ]

    def _run_conditions(self, query: AgentRunQuery) -> list[ColumnElement[bool]] | None:
        if query.source == "reported" or not self._caller.has_scope("runs:read"):
            return None
        conditions = [
            Run.agent_id == self._agent.id,
            Run.source.in_(LIVE_SOURCES),
            Run.created_at.between(*_span(query)),
        ]
        return [*conditions, Run.status == query.status] if query.status else conditions

    def _search(self, query: AgentRunQuery) -> Search | None:
        wanted = query.source != "dashboard" and query.status in (None, "complete", "failed")
        if not (wanted and self._senders and self._caller.has_scope("traces:read")):
            return None
        first, last = _span(query)
        return Search(
            senders=self._senders,
            requests_only=True,
            failed=query.status and query.status == "failed",
            start_us=(micros(first), micros(last)) if query.since or query.through or query.minutes else (None, None),
        )

    def _reported(self, summary: Summary) -> AgentRun:
        return AgentRun(
            id=f"trace-{summary.trace_id}",
            source="reported",
            status="failed" if summary.error_class else "complete",
            trace_id=summary.trace_id,
            agent_id=self._agent.id,
            input_preview=summary.question and summary.question.text[:100],
            output_preview=summary.answer and summary.answer.text,
            duration_ms=summary.duration_us / 1000,
            tokens=_tokens(summary),
            cost=summary.cost,
            provider=summary.provider,
            model=summary.model,
            action_name=summary.action if summary.declared_action else None,
            created_at=moment_at(summary.start_us),
            error=summary.error or summary.error_class,
        )


def _span(query: AgentRunQuery) -> tuple[datetime, datetime]:
    """The first and the last moment that are asked for."""
    first = datetime.combine(query.since or FIRST_DAY, time.min, UTC)
    last = datetime.combine(query.through or LAST_DAY, time.max, UTC)
    return max(first, now() - timedelta(minutes=query.minutes)) if query.minutes else first, last


def _dashboard(run: Run) -> AgentRun:
    return AgentRun.model_validate({**run_summary(run).model_dump(), "source": "dashboard"})


def _tokens(summary: Summary) -> int:
    return (summary.usage.input or 0) + (summary.usage.output or 0)


def _figure(summary: Summary, sort: RunSort) -> float:
    figures = {"recent": 0, "longest": summary.duration_us / 1000, "cost": summary.cost, "tokens": _tokens(summary)}
    return figures[sort] or 0
