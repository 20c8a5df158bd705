"""Agents with their scorecards."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from typing import get_args

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.agents.models import Agent
from pilothouse.agents.owners import Owners
from pilothouse.agents.records import available_tools, find_agent, require_reading
from pilothouse.agents.schemas import INSTRUCTION_SETS, PRESET_TYPES, PROVIDERS, AgentDetail, AgentSummary, VersionQuery
from pilothouse.agents.versions import versions_of
from pilothouse.evaluations.standing import pools_by_agent
from pilothouse.metrics.agents.history import History
from pilothouse.metrics.agents.schemas import (
    AgentCard,
    AgentCards,
    AgentPage,
    AgentRunQuery,
    AgentWithStats,
    CardQuery,
    CardsMeta,
    CardSort,
    Scorecard,
)
from pilothouse.metrics.agents.tallies import Tally, reporter_of, run_sums, trace_table
from pilothouse.metrics.window import Window
from pilothouse.runs.models import Run
from pilothouse.traces.feature import Traces

WINDOW_DAYS = 30
_RANKED_BY: dict[CardSort, Callable[[Scorecard], float | None]] = {
    "recent": lambda _: None,
    "popular": lambda stats: stats.runs,
    "longest": lambda stats: stats.avg_duration_ms,
    "cost": lambda stats: stats.cost,
    "tokens": lambda stats: stats.tokens,
}


def list_cards(traces: Traces, caller: Caller, query: CardQuery) -> AgentCards:
    """Among equals, the most recently changed or seen come first."""
    require_reading(caller)
    database = traces.platform.database
    with database.read(caller.tenant_id) as session:
        agents = session.scalars(select(Agent).order_by(Agent.updated_at.desc(), Agent.id)).all()
        shown = [agent for agent in agents if _matches(agent, query)]
        stats = _scorecards(traces, session, Owners(agents), shown) if shown else {}
    cards = [AgentCard(**dict(AgentSummary.model_validate(agent)), stats=stats[agent.id]) for agent in shown]
    cards.sort(key=lambda card: -1 if (figure := _RANKED_BY[query.sort](card.stats)) is None else figure, reverse=True)
    meta = CardsMeta(
        total=len(cards),
        statuses=Counter(agent.status for agent in agents),
        sorts=list(get_args(CardSort)),
        sort=query.sort,
        providers=[*PROVIDERS, *sorted({agent.provider for agent in agents}.difference(PROVIDERS))],
        preset_types=list(PRESET_TYPES),
        instruction_sets=list(INSTRUCTION_SETS),
        available_tools=available_tools(database),
    )
    return AgentCards(agents=cards, meta=meta)


def agent_page(traces: Traces, caller: Caller, agent_id: str) -> AgentPage:
    require_reading(caller)
    with traces.platform.database.read(caller.tenant_id) as session:
        agent, owners = find_agent(session, agent_id), Owners.read(session)
        stats = _scorecards(traces, session, owners, [agent])[agent.id]
        return AgentPage(
            agent=AgentWithStats(**AgentDetail.model_validate(agent).model_dump(by_alias=True), stats=stats),
            versions=versions_of(session, agent, VersionQuery(limit=10)).versions,
            recent_runs=History(traces, caller, session, agent, owners).page(AgentRunQuery(per_page=5)),
        )


def _matches(agent: Agent, query: CardQuery) -> bool:
    text = " ".join(filter(None, (agent.name, agent.slug, agent.description, agent.service_name, agent.model)))
    return (
        query.status in (None, agent.status)
        and query.provider in (None, "", agent.provider)
        and all(word in text.casefold() for word in query.q.casefold().split())
    )


def _scorecards(traces: Traces, session: Session, owners: Owners, agents: Sequence[Agent]) -> dict[str, Scorecard]:
    window = Window.of_days(WINDOW_DAYS)
    narrowed = [Run.agent_id == agents[0].id] if len(agents) == 1 else []
    tallies: dict[str, Tally] = defaultdict(Tally)
    for agent_id, runs in run_sums(session, window, Run.agent_id.expression, *narrowed):
        tallies[agent_id].add_runs(runs)
    for label, sums in trace_table(traces.store, agents[0].tenant_id, window).sums_by(lambda each: each).items():
        if owner := reporter_of(label, owners):
            tallies[owner.id].add_traces(label, sums)
    pools = pools_by_agent(session, agents[0].id if narrowed else None)
    return {
        agent.id: Scorecard(
            window_days=WINDOW_DAYS,
            runs=(tally := tallies[agent.id]).runs,
            run_sources=tally.sources,
            failed_runs=tally.statuses["failed"],
            success_rate=tally.success_rate,
            avg_duration_ms=tally.avg_duration_ms,
            tokens=tally.tokens,
            cost=tally.cost,
            eval_score=pool.passed / pool.total if (pool := pools[agent.id]).total else None,
            eval_samples_passed=pool.passed,
            eval_samples_evaluated=pool.total,
            eval_runs=pool.evaluations,
            eval_partial_runs=pool.partial,
            eval_not_counted=pool.stale + pool.archived,
            last_run_at=max(filter(None, (tally.last_run_at, agent.last_observed_at)), default=None),
        )
        for agent in agents
    }
