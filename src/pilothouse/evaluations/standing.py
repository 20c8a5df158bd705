"""Which evaluations describe their agent as it is now, and what those say together."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, ScalarSelect, and_, func, select
from sqlalchemy.orm import Session, aliased

from pilothouse.agents.models import Agent
from pilothouse.agents.releases import version_states
from pilothouse.evaluations.costs import cost_now
from pilothouse.evaluations.figures import TOTALS
from pilothouse.evaluations.models import Evaluation, EvaluationRun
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

    @property
    def counts(self) -> bool:
        return self.standing in ("current", "unrecorded")


def read_headlines(session: Session, *which: ColumnElement[bool]) -> dict[str, Headline]:
    """By evaluation, for those that `which` selects."""
    run = EvaluationRun
    is_headline = and_(run.evaluation_id == Evaluation.id, run.number == _newest_complete())
    columns = (Evaluation.id, Evaluation.agent_id, Evaluation.archived_at, run.id, run.agent_version, run.created_at)
    wanted = select(*columns, run.scores[TOTALS]).select_from(Evaluation).outerjoin(run, is_headline).where(*which)
    rows = session.execute(wanted).all()
    evaluated = select(Evaluation.agent_id).where(*which)
    agents = {agent.id: agent for agent in session.scalars(select(Agent).where(Agent.id.in_(evaluated)))}
    rows = [row for row in rows if row.agent_id in agents]
    states = version_states(session, [(agents[row.agent_id], row.agent_version) for row in rows])
    headlines = {}
    for id, agent_id, archived_at, run_id, version, began_at, totals in rows:
        state = states[agent_id, version]
        standing: Standing = "stale"
        if archived_at or run_id is None:
            standing = "archived" if archived_at else "none"
        elif state == "current":
            standing = "current"
        elif state == "unrecorded" and not agents[agent_id].release_digest:
            standing = "unrecorded"
        totals = Totals.model_validate(totals or {"per_model": {}})
        headlines[id] = Headline(id, agent_id, standing, run_id, began_at, totals)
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
        stale=left_out["stale"],
        archived=left_out["archived"],
    )


def pools_by_agent(session: Session, only: str | None = None) -> dict[str, Pooled]:
    """It has an empty pool for an agent with no evaluations."""
    by_agent = defaultdict(list)
    for headline in read_headlines(session, *([Evaluation.agent_id == only] if only else [])).values():
        by_agent[headline.agent_id].append(headline)
    return defaultdict(lambda: pool([]), {agent_id: pool(own) for agent_id, own in by_agent.items()})


def _newest_complete() -> ScalarSelect[int]:
    run = aliased(EvaluationRun)
    newest = select(func.max(run.number)).where(run.evaluation_id == Evaluation.id, run.status == "complete")
    return newest.correlate(Evaluation).scalar_subquery()
