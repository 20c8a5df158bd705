"""Which evaluations describe their agent as it is now, and what those say together."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, and_, func, select
from sqlalchemy.orm import Session, aliased

from pilothouse.agents.models import Agent
from pilothouse.agents.releases import version_states
from pilothouse.evaluations.costs import cost_now
from pilothouse.evaluations.figures import TOTALS
from pilothouse.evaluations.models import Evaluation, EvaluationRun, StoredScenario
from pilothouse.evaluations.schemas import Pooled, Standing
from pilothouse.evaluations.summaries import Totals, percent
from pilothouse.llm.prices import PriceBook
from pilothouse.scoring.statistics import total


class Headline(NamedTuple):
    """An evaluation's newest complete run. With none, only the first three fields are set."""

    evaluation_id: str
    agent_id: str
    standing: Standing
    run_id: str | None
    began_at: datetime | None
    totals: Totals
    # It was started on fewer scenarios or models than the evaluation has.
    partial: bool

    @property
    def counts(self) -> bool:
        return self.standing in ("current", "unrecorded")


def read_headlines(session: Session, *which: ColumnElement[bool]) -> dict[str, Headline]:
    """By evaluation, for those that `which` selects."""
    run = EvaluationRun
    is_headline = and_(run.evaluation_id == Evaluation.id, run.number == _newest_complete())
    columns = (Evaluation.id, Evaluation.agent_id, Evaluation.archived_at, run.id, run.agent_version, run.created_at)
    suite_size = select(func.count()).where(StoredScenario.evaluation_id == Evaluation.id).scalar_subquery()
    coverage = (run.selection, run.scenario_count < suite_size, Evaluation.compare_models)
    wanted = select(*columns, run.scores[TOTALS], *coverage).select_from(Evaluation).outerjoin(run, is_headline)
    rows = session.execute(wanted.where(*which)).all()
    evaluated = select(Evaluation.agent_id).where(*which)
    agents = {agent.id: agent for agent in session.scalars(select(Agent).where(Agent.id.in_(evaluated)))}
    rows = [row for row in rows if row.agent_id in agents]
    states = version_states(session, [(agents[row.agent_id], row.agent_version) for row in rows])
    headlines = {}
    for id, agent_id, archived_at, run_id, version, began_at, totals, selection, fewer_scenarios, models in rows:
        state = states[agent_id, version]
        standing: Standing = "stale"
        if archived_at or run_id is None:
            standing = "archived" if archived_at else "none"
        elif state == "current":
            standing = "current"
        elif state == "unrecorded" and not agents[agent_id].release_digest:
            standing = "unrecorded"
        totals = Totals.model_validate(totals or {"per_model": {}})
        partial = _is_partial(selection or {}, fewer_scenarios, models)
        headlines[id] = Headline(id, agent_id, standing, run_id, began_at, totals, partial)
    return headlines


def pool(headlines: Sequence[Headline], prices: PriceBook | None = None) -> Pooled:
    """Without prices it has no cost."""
    counted = [each for each in headlines if each.counts]
    left_out = Counter(each.standing for each in headlines)
    passed, results = sum(each.totals.passed for each in counted), sum(each.totals.total for each in counted)
    scored = [(score, each.totals.total) for each in counted if (score := each.totals.avg_score) is not None]
    weight = sum(count for _, count in scored)
    costs = [
        cost_now(each.totals.spend, prices, each.began_at.timestamp())
        for each in counted
        if prices and each.totals.spend and each.began_at
    ]
    return Pooled(
        evaluations=len(counted),
        passed=passed,
        total=results,
        pass_rate=percent(passed, results),
        avg_score=round(sum(score * count for score, count in scored) / weight, 3) if weight else None,
        cost=total(cost for cost, _ in costs),
        estimated=any(estimated for _, estimated in costs),
        partial=sum(each.partial for each in counted),
        stale=left_out["stale"],
        archived=left_out["archived"],
    )


def pools_by_agent(session: Session, only: str | None = None) -> dict[str, Pooled]:
    """It has an empty pool for an agent with no evaluations."""
    by_agent = defaultdict(list)
    for headline in read_headlines(session, *([Evaluation.agent_id == only] if only else [])).values():
        by_agent[headline.agent_id].append(headline)
    return defaultdict(lambda: pool([]), {agent_id: pool(own) for agent_id, own in by_agent.items()})


def _is_partial(selection: Mapping[str, Any], fewer_scenarios: bool, models: Sequence[str]) -> bool:
    narrowed = any(selection.get(name) for name in ("group", "keys", "scenario_ids"))
    return (narrowed and fewer_scenarios) or 0 < len(selection.get("models", ())) < len(models)


def _newest_complete() -> ColumnElement[int]:
    """A run against a sandbox tries a change that the agent does not have, so it counts only for want of another."""
    run = aliased(EvaluationRun)
    newest = select(func.max(run.number)).where(run.evaluation_id == Evaluation.id, run.status == "complete")
    choices = newest.where(run.sandbox_id.is_(None) | run.is_own_sandbox), newest
    return func.coalesce(*(each.correlate(Evaluation).scalar_subquery() for each in choices))
