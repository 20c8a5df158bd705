"""Lists evaluations, and reads one."""

from collections.abc import Mapping, Sequence

from sqlalchemy import and_, func, select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.agents.providers.credentials import (
    configured_providers,
    user_in_replays,
    user_of,
)
from pilothouse.core.errors import NotFound
from pilothouse.evaluations.feature import Evaluations
from pilothouse.evaluations.judging import judge_provider
from pilothouse.evaluations.models import Evaluation, EvaluationRun, StoredScenario
from pilothouse.evaluations.overruling import agreement_in
from pilothouse.evaluations.records import evaluated_agents, find_evaluation, require_reading
from pilothouse.evaluations.schemas import EvaluationDetail, EvaluationList, EvaluationQuery, EvaluationRow
from pilothouse.evaluations.standing import Headline, pool, read_headlines
from pilothouse.evaluations.views import run_summaries
from pilothouse.llm.prices import PriceBook
from pilothouse.traces.price_list import own_prices

LISTED_RUNS = 20
_AS_STORED = {*EvaluationRow.model_fields} & {*Evaluation.__mapper__.columns.keys()}


def list_evaluations(evaluations: Evaluations, caller: Caller, query: EvaluationQuery) -> EvaluationList:
    """Newest first. The pooled figures cover those past the limit too."""
    require_reading(caller)
    which = [Evaluation.agent_id == query.agent_id] if query.agent_id else []
    which += [Evaluation.name == query.name] if query.name else []
    wanted = select(Evaluation).where(*which, *([] if query.archived else [Evaluation.archived_at.is_(None)]))
    with evaluations.platform.database.read(caller.tenant_id) as session:
        newest = wanted.order_by(Evaluation.created_at.desc(), Evaluation.id)
        shown = session.scalars(newest.offset(query.offset).limit(query.limit)).all()
        headlines = read_headlines(session, *which)
        rows, pooled = _rows(session, shown, headlines), pool([*headlines.values()], PriceBook(own_prices(session)))
    judged_by, unreadable = judge_provider(evaluations.platform, caller.tenant_id)
    return EvaluationList(
        evaluations=rows,
        total=len(headlines) - (0 if query.archived else pooled.archived),
        archived_count=pooled.archived,
        pooled=pooled,
        model_providers=_model_providers(evaluations.platform, caller),
        judge_provider=judged_by,
        judge_provider_error=unreadable,
    )


def get_evaluation(
    evaluations: Evaluations, caller: Caller, evaluation_id: str, runs: int = LISTED_RUNS
) -> EvaluationDetail:
    require_reading(caller)
    with evaluations.platform.database.read(caller.tenant_id) as session:
        evaluation = find_evaluation(session, evaluation_id)
        if not (rows := _rows(session, [evaluation], read_headlines(session, Evaluation.id == evaluation.id))):
            raise NotFound("There is no such evaluation.")
        newest = select(EvaluationRun).filter_by(evaluation_id=evaluation.id).order_by(EvaluationRun.number.desc())
        groups = select(StoredScenario.group).filter_by(evaluation_id=evaluation.id).group_by(StoredScenario.group)
        return EvaluationDetail(
            **dict(rows[0]),
            runs=run_summaries(session, session.scalars(newest.limit(runs)).all()),
            groups=list(filter(None, session.scalars(groups.order_by(func.min(StoredScenario.position))))),
            agreement=agreement_in(session, evaluation.id),
        )


def _rows(session: Session, shown: Sequence[Evaluation], headlines: Mapping[str, Headline]) -> list[EvaluationRow]:
    ids = [evaluation.id for evaluation in shown if evaluation.id in headlines]
    agents = evaluated_agents(session, {evaluation.agent_id for evaluation in shown})
    counted = select(StoredScenario.evaluation_id, func.count()).where(StoredScenario.evaluation_id.in_(ids))
    sizes = dict(session.execute(counted.group_by(StoredScenario.evaluation_id)).all())
    is_latest = and_(Evaluation.id == EvaluationRun.evaluation_id, Evaluation.run_count == EvaluationRun.number)
    latest_ids = session.scalars(select(EvaluationRun.id).join(Evaluation, is_latest).where(Evaluation.id.in_(ids)))
    wanted = {*latest_ids, *filter(None, (headlines[id].run_id for id in ids))}
    oldest_first = select(EvaluationRun).where(EvaluationRun.id.in_(wanted)).order_by(EvaluationRun.number)
    runs = {run.id: run for run in run_summaries(session, session.scalars(oldest_first).all())}
    latest = {run.evaluation_id: run for run in runs.values()}
    return [
        EvaluationRow(
            **{name: getattr(evaluation, name) for name in _AS_STORED},
            agent=agents[evaluation.agent_id],
            scenario_count=sizes.get(evaluation.id, 0),
            standing=headline.standing,
            headline_run_id=headline.run_id,
            per_model=headline.totals.per_model,
            latest_run=(newest := latest.get(evaluation.id)),
            headline_run=runs.get(headline.run_id or "") if newest and newest.id != headline.run_id else None,
        )
        for evaluation in shown
        if (headline := headlines.get(evaluation.id)) and evaluation.agent_id in agents
    ]


def _model_providers(platform: Platform, caller: Caller) -> list[str]:
    return configured_providers(platform, caller.tenant_id, user_in_replays(platform, user_of(caller)))
