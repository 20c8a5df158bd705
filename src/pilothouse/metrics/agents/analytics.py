"""One agent's figures, day by day."""

from sqlalchemy import func, literal_column

from pilothouse.access.caller import Caller
from pilothouse.agents.owners import Owners
from pilothouse.agents.records import find_agent, require_reading
from pilothouse.metrics.agents.history import History
from pilothouse.metrics.agents.schemas import AgentRunQuery, Analytics, AnalyticsSummary, Day
from pilothouse.metrics.agents.tallies import Tally, reporter_of, run_sums, trace_table
from pilothouse.metrics.window import Window
from pilothouse.runs.models import Run
from pilothouse.traces.feature import Traces


def agent_analytics(traces: Traces, caller: Caller, agent_id: str, days: int) -> Analytics:
    require_reading(caller)
    database, window = traces.platform.database, Window.of_days(days)
    total, by_day = Tally(), {str(window.start_of(day).date()): Tally() for day in range(days)}
    in_utc = Run.created_at if database.is_sqlite else func.timezone(literal_column("'UTC'"), Run.created_at)
    with database.read(caller.tenant_id) as session:
        agent, owners = find_agent(session, agent_id), Owners.read(session)
        until = Run.created_at < window.start_of(days)
        for date, sums in run_sums(session, window, func.date(in_utc), Run.agent_id == agent.id, until):
            for tally in (total, by_day[str(date)]):
                tally.add_runs(sums)
        failed = AgentRunQuery(status="failed", per_page=10, since=window.start_of(0).date())
        errors = History(traces, caller, session, agent, owners).page(failed)
    table = trace_table(traces.store, caller.tenant_id, window).where(lambda each: reporter_of(each, owners) is agent)
    daily = list(by_day.values())
    for day, label, sums in zip(table.bucket.tolist(), table.label.tolist(), table.sums.tolist(), strict=True):
        for tally in (total, daily[day]):
            tally.add_traces(table.labels[label], sums)
    return Analytics(
        period_days=days,
        summary=_summary(total),
        runs_by_day=[_day(date, tally) for date, tally in by_day.items()],
        status_breakdown=total.statuses,
        recent_errors=errors,
    )


def _summary(total: Tally) -> AnalyticsSummary:
    return AnalyticsSummary(
        total_runs=total.runs,
        completed_runs=total.statuses["complete"],
        failed_runs=total.statuses["failed"],
        success_rate=total.success_rate,
        avg_duration_ms=total.avg_duration_ms,
        total_tokens=total.tokens,
        avg_tokens_per_run=round(total.tokens / total.runs, 1) if total.runs else None,
        cost=total.cost,
        run_sources=total.sources,
    )


def _day(date: str, tally: Tally) -> Day:
    figures = {"count": tally.runs, "failed": tally.statuses["failed"], "tokens": tally.tokens, "cost": tally.cost}
    return Day.model_validate({"date": date, "avg_duration_ms": tally.avg_duration_ms, **figures})
