"""Stores a published report as a complete run, whole or not at all."""

from datetime import timedelta
from typing import Any

from sqlalchemy import func, insert, select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.agents.models import Agent
from pilothouse.agents.observed import MOST_OBSERVED_AGENTS, Sighting, observed_agent
from pilothouse.agents.records import locked_agents
from pilothouse.agents.releases import find_or_add_release
from pilothouse.core.database import new_id, now, table_of
from pilothouse.core.errors import Conflict, Forbidden, Invalid, Overloaded, QuotaExceeded, RateLimited
from pilothouse.core.notices import EVALUATION_JOB, announce
from pilothouse.evaluations.collector.parsing import parse
from pilothouse.evaluations.collector.schemas import ReportReceipt, SentEnvelope, SentReport
from pilothouse.evaluations.editing import add_evaluation
from pilothouse.evaluations.feature import Evaluations
from pilothouse.evaluations.models import Evaluation, EvaluationRun, StoredResult
from pilothouse.evaluations.running.rows import new_run
from pilothouse.evaluations.scenarios import merge_scenarios, stored_scenarios
from pilothouse.evaluations.stored import result_columns
from pilothouse.evaluations.summaries import summarise
from pilothouse.evaluations.terms import Terms
from pilothouse.scoring.criteria import checked
from pilothouse.scoring.results import COUNTS, OWN_MODEL, JudgeUsage, total_usage
from pilothouse.scoring.scenarios import Scenario

USAGE_KIND = "evaluation_report"
MOST_A_MINUTE = 30
BUSY_SECONDS = 5
_MINUTE = timedelta(minutes=1)
_CAPS = ("too_many_evaluations", "too_many_scenarios")


def collect_report(evaluations: Evaluations, caller: Caller, body: bytes, base_url: str) -> ReportReceipt:
    caller.require_any_scope("traces:write", "evals:write")
    try:
        sent, digest = parse(body, evaluations.platform.vault.scrubber(caller.tenant_id))
        run, is_duplicate = _collect(evaluations, caller, sent, digest)
    except QuotaExceeded as error:
        raise RateLimited(error.message, code=error.code, retry_after=60) from None
    except Overloaded as error:
        raise Overloaded(error.message, retry_after=BUSY_SECONDS) from error.__cause__
    except Invalid as error:
        raise (Forbidden(error.message, code=error.code) if error.code in _CAPS else error) from None
    url = f"{base_url}/evaluations/{run.evaluation_id}?run={run.id}"
    return ReportReceipt(
        id=run.id, evaluation_id=run.evaluation_id, run_id=sent.run_id, duplicate=is_duplicate, url=url
    )


def _collect(evaluations: Evaluations, caller: Caller, sent: SentEnvelope, digest: str) -> tuple[EvaluationRun, bool]:
    platform, tenant_id = evaluations.platform, caller.tenant_id
    with platform.database.read(tenant_id) as session:
        if run := _already_stored(session, sent, digest):
            return run, True
    caller.check_quota(USAGE_KIND)
    with locked_agents(platform.database, tenant_id) as session:
        if run := _already_stored(session, sent, digest):
            return run, True
        _check_rate(session)
        agent = _agent_of(session, sent)
        evaluation = _evaluation_of(session, agent, sent)
        run = _add_run(session, agent, evaluation, sent, published_digest=digest, actor_name=caller.label)
        verdict = sent.report.verdict
        summarise(session, run, verdict, store=evaluations.traces.store)
        platform.events.publish(tenant_id, "agent", agent.id, session=session)
        platform.events.publish(tenant_id, "evaluation", evaluation.id, session=session)
        platform.events.publish(tenant_id, "evaluation_run", run.id, run.status, session=session)
        announce(platform.jobs, session, EVALUATION_JOB, run_id=run.id)
    caller.record_usage(USAGE_KIND)
    return run, False


def _already_stored(session: Session, sent: SentEnvelope, digest: str) -> EvaluationRun | None:
    run = session.scalar(select(EvaluationRun).where(EvaluationRun.published_id == sent.run_id))
    if run and run.published_digest != digest:
        raise Conflict(f"Another report has the run_id {sent.run_id}. Publish this one under a new id.")
    return run


def _check_rate(session: Session) -> None:
    recent = EvaluationRun.published_id.is_not(None) & (EvaluationRun.created_at > now() - _MINUTE)
    count, oldest = session.execute(
        select(func.count(EvaluationRun.id), func.min(EvaluationRun.created_at)).where(recent)
    ).one()
    if count >= MOST_A_MINUTE:
        wait = max(1, (oldest + _MINUTE - now()) // timedelta(seconds=1) + 1)
        raise RateLimited(f"At most {MOST_A_MINUTE} new reports a minute are taken. Send it again.", retry_after=wait)


def _agent_of(session: Session, sent: SentEnvelope) -> Agent:
    first = sent.report.candidates[0]
    provider, model = (None, None) if first == OWN_MODEL else (first.provider, first.model)
    agent = observed_agent(
        session, Sighting(sent.source, sent.agent_name, None, None, None, provider, model, None, [], now())
    )
    if agent is None:
        raise Forbidden(
            f"There are {MOST_OBSERVED_AGENTS} observed agents already. Delete one first.", code="too_many_agents"
        )
    return agent


def _evaluation_of(session: Session, agent: Agent, sent: SentEnvelope) -> Evaluation:
    report, qualifiers = sent.report, sent.report.qualifiers
    name = f"{sent.suite} ({', '.join(qualifiers.values())})" if qualifiers else sent.suite
    identity = {"source": sent.source, "agent_name": sent.agent_name, "suite": sent.suite, **qualifiers}
    evaluation = session.scalar(
        select(Evaluation).filter_by(agent_id=agent.id, name=name).with_for_update(key_share=True)
    )
    if evaluation is None:
        criteria = checked(report.criteria if isinstance(report.criteria, list) else None)
        evaluation = Evaluation(
            agent_id=agent.id,
            name=name,
            kind="scenario",
            criteria=[criterion.model_dump(mode="json") for criterion in criteria],
            config={"published": identity},
        )
        add_evaluation(session, evaluation)
    elif evaluation.config.get("published") != identity:
        raise Invalid(
            f"The agent's evaluation named {name} is not of these reports. Rename it, or publish another suite name.",
            code="name_taken",
        )
    return evaluation


def _add_run(
    session: Session, agent: Agent, evaluation: Evaluation, sent: SentEnvelope, **columns: Any
) -> EvaluationRun:
    report, release = sent.report, sent.report.release
    scenarios = _scenarios_in(session, evaluation, report)
    merge_scenarios(session, evaluation, scenarios)
    terms = Terms(
        candidates=report.candidates,
        criteria=report.criteria if isinstance(report.criteria, list) else [],
        judge_kind="llm" if report.judge else "rules",
        judge=report.judge,
        trials=max(result.trial for result in report.results),
    )
    own_usage = _beyond_the_results(report)
    run = new_run(
        session,
        evaluation,
        terms,
        scenarios,
        status="complete",
        published_id=sent.run_id,
        agent_version=release and find_or_add_release(session, agent, release.digest, release.revision),
        expected_results=len(report.results),
        landed_results=len(report.results),
        scores={"_metadata": report.metadata or {}} | ({"_release": release.model_dump()} if release else {}),
        judge_usage=own_usage and own_usage.model_dump(),
        started_at=now(),
        completed_at=now(),
        **columns,
    )
    own = {"tenant_id": run.tenant_id, "run_id": run.id, "created_at": now()}
    rows = [own | {"id": new_id()} | result_columns(result) for result in report.results]
    session.connection().execute(insert(table_of(StoredResult)), rows)
    return run


def _scenarios_in(session: Session, evaluation: Evaluation, report: SentReport) -> list[Scenario]:
    """Those with a result. What the report does not say of one stays as it is stored."""
    stored = {row.key: row.document for row in stored_scenarios(session, evaluation.id)}
    described = {scenario.key: scenario.model_dump() for scenario in report.scenarios or ()}
    documents: dict[str, dict[str, Any]] = {}
    for result in report.results:
        key = result.scenario_key
        told = {name: value for name in ("prompt", "group") if (value := getattr(result, name))}
        documents[key] = (
            described.get(key) or (documents.get(key) or stored.get(key) or {"key": key, "prompt": key}) | told
        )
    return [Scenario.model_validate(document) for document in documents.values()]


def _beyond_the_results(report: SentReport) -> JudgeUsage | None:
    """A run keeps apart the judge's work that belongs to no result, and the two add up to what was sent."""
    whole, counted = report.judge_usage, total_usage(result.judge_usage for result in report.results)
    if whole is None or counted is None:
        return whole
    rest = {name: max(0, getattr(whole, name) - getattr(counted, name)) for name in COUNTS}
    cost = None if whole.cost is None else max(0.0, round(whole.cost - (counted.cost or 0), 12))
    return total_usage([JudgeUsage(**rest, cost=cost, model=whole.model)])
