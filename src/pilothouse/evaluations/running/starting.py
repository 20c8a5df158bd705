"""Estimates, starts and cancels an evaluation's runs."""

from datetime import timedelta
from typing import Any

import msgspec
from sqlalchemy import update

from pilothouse.access.actors import is_plain_data
from pilothouse.access.caller import Caller
from pilothouse.access.execution import require_execution
from pilothouse.agents.providers.credentials import user_of
from pilothouse.agents.records import find_agent
from pilothouse.agents.releases import current_number
from pilothouse.core.database import now
from pilothouse.evaluations.editing import create_evaluation, draft_evaluation, store_draft
from pilothouse.evaluations.feature import Evaluations
from pilothouse.evaluations.models import UNFINISHED, Evaluation, EvaluationRun
from pilothouse.evaluations.records import find_evaluation, find_run
from pilothouse.evaluations.run_schemas import Estimate, Selection
from pilothouse.evaluations.running.closing import close_run, ending, stop_replays
from pilothouse.evaluations.running.estimates import estimate
from pilothouse.evaluations.running.planning import Planned, chosen_scenarios, plan_run
from pilothouse.evaluations.running.rows import new_run
from pilothouse.evaluations.sampling import run_sampling
from pilothouse.evaluations.schemas import NewEvaluation

# A sampling run is scored while its request waits, so one that is still open by then has lost its process.
LONGEST_SAMPLING = timedelta(minutes=30)


def estimate_new(evaluations: Evaluations, caller: Caller, new: NewEvaluation) -> Estimate:
    caller.require_scope("evals:write")
    evaluation, planned = _plan_new(evaluations, caller, new)
    return estimate(evaluations, planned, evaluation.sample_size)


def estimate_run(
    evaluations: Evaluations, caller: Caller, evaluation_id: str, selection: Selection, *, boots: bool = False
) -> Estimate:
    caller.require_scope("evals:write")
    evaluation, planned = _plan(evaluations, caller, evaluation_id, selection, boots)
    return estimate(evaluations, planned, evaluation.sample_size)


def create_and_start(evaluations: Evaluations, caller: Caller, new: NewEvaluation) -> Evaluation:
    """A first run that is asked for is checked first, so that a refusal leaves nothing behind."""
    if not new.run:
        return create_evaluation(evaluations, caller, new)
    caller.require_scope("evals:write")
    evaluation, planned = _plan_new(evaluations, caller, new)
    _check(evaluations, caller, evaluation, planned)
    if planned.scenarios:
        caller.require("replace_scenarios", evaluation, scope="evals:write")
    store_draft(evaluations, evaluation, planned.scenarios)
    start_evaluation_run(evaluations, caller, evaluation.id, Selection())
    return evaluation


def plan_checked_run(
    evaluations: Evaluations, caller: Caller, evaluation_id: str, selection: Selection, *, boots: bool = False
) -> Planned:
    """For a run that will start later, on behalf of a caller who may start it now. Its problems are not raised."""
    caller.require_scope("evals:write")
    _, planned = _plan(evaluations, caller, evaluation_id, selection, boots)
    require_execution(evaluations.platform.settings, caller, planned.agent, "evals:write")
    return planned


def start_evaluation_run(
    evaluations: Evaluations,
    caller: Caller,
    evaluation_id: str,
    selection: Selection,
    *,
    origin: dict[str, Any] | None = None,
    boots: bool = False,
) -> EvaluationRun:
    """A run of scenarios goes on in the background. A sampling run has ended by the time that this returns."""
    caller.require_scope("evals:write")
    platform = evaluations.platform
    evaluation, planned = _plan(evaluations, caller, evaluation_id, selection, boots)
    _check(evaluations, caller, evaluation, planned)
    is_sampling = evaluation.kind == "sampling"
    if not is_sampling:
        likely = estimate(evaluations, planned)
        planned.terms.likely_cost = ((likely.estimated_cost or 0) + (likely.estimated_judge_cost or 0)) / likely.replays
    chosen, origin = selection.model_dump(exclude_defaults=True, exclude={"sandbox_id", "browser"}), origin or {}
    is_own = planned.project is not None and planned.project.agent_id == planned.agent.id and "fix" not in origin
    against = {"sandbox": planned.sandbox.model_dump()} if planned.sandbox else {}
    with platform.database.write(caller.tenant_id) as session:
        run = new_run(
            session,
            find_evaluation(session, evaluation.id),
            planned.terms,
            planned.scenarios,
            selection=chosen | against | origin,
            sandbox_id=planned.sandbox and planned.sandbox.session_id,
            is_own_sandbox=is_own,
            agent_version=current_number(session, planned.agent),
            actor_id=caller.actor_id,
            actor_name=caller.label,
            started_at=now(),
            **{"status": "running", "due_at": now() + LONGEST_SAMPLING} if is_sampling else evaluations.runner.lease(),
        )
        if not is_sampling and is_plain_data(caller.actor):
            run.sealed_actor = platform.vault.seal(msgspec.json.encode(caller.actor), run.id.encode())
        platform.events.publish(caller.tenant_id, "evaluation", evaluation.id, session=session)
        platform.events.publish(caller.tenant_id, "evaluation_run", run.id, run.status, session=session)
    if not is_sampling:
        evaluations.runner.launch(run, caller.actor)
        return run
    run_sampling(evaluations, run)
    if planned.terms.judge:
        caller.record_usage("execution")
    with platform.database.read(caller.tenant_id) as session:
        return find_run(session, evaluation.id, run.id)


def cancel_evaluation_run(evaluations: Evaluations, caller: Caller, evaluation_id: str, run_id: str) -> EvaluationRun:
    """The results so far stay. Nothing happens to a run that is over."""
    caller.require_scope("evals:write")
    platform = evaluations.platform
    with platform.database.read(caller.tenant_id) as session:
        evaluation, run_id = find_evaluation(session, evaluation_id), find_run(session, evaluation_id, run_id).id
    caller.require("edit_evaluations", evaluation, scope="evals:write")
    unfinished = update(EvaluationRun).where(EvaluationRun.id == run_id, EvaluationRun.status.in_(UNFINISHED))
    with platform.database.write(caller.tenant_id) as session:
        if session.scalar(unfinished.values(ending("cancelled")).returning(EvaluationRun.id)):
            close_run(evaluations, session, run_id)
            platform.events.publish(caller.tenant_id, "evaluation_run", run_id, "cancelled", session=session)
        run = find_run(session, evaluation_id, run_id)
    evaluations.runner.stop_working_on(run_id)
    stop_replays(evaluations.runs, caller.tenant_id, run_id)
    return run


def _plan(
    evaluations: Evaluations, caller: Caller, evaluation_id: str, selection: Selection, boots: bool
) -> tuple[Evaluation, Planned]:
    with evaluations.platform.database.read(caller.tenant_id) as session:
        evaluation = find_evaluation(session, evaluation_id)
        agent, scenarios = find_agent(session, evaluation.agent_id), chosen_scenarios(session, evaluation, selection)
    caller.require("edit_evaluations", evaluation, scope="evals:write")
    return evaluation, plan_run(evaluations, agent, evaluation, scenarios, selection, boots=boots, user=user_of(caller))


def _plan_new(evaluations: Evaluations, caller: Caller, new: NewEvaluation) -> tuple[Evaluation, Planned]:
    evaluation, scenarios = draft_evaluation(evaluations, caller, new)
    caller.require("edit_evaluations", evaluation, scope="evals:write")
    with evaluations.platform.database.read(caller.tenant_id) as session:
        agent = find_agent(session, evaluation.agent_id)
    return evaluation, plan_run(evaluations, agent, evaluation, scenarios, Selection(), user=user_of(caller))


def _check(evaluations: Evaluations, caller: Caller, evaluation: Evaluation, planned: Planned) -> None:
    if evaluation.kind != "sampling" or evaluation.judge_kind != "rules" or planned.terms.judge:
        require_execution(evaluations.platform.settings, caller, planned.agent, "evals:write")
    if planned.problems:
        raise planned.problems[0]
