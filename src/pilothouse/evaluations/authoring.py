"""Suites that a program writes in order to run them. It cannot set up a target, so it is told now if one is missing."""

from pilothouse.access.caller import Caller
from pilothouse.agents.records import find_agent
from pilothouse.core.errors import Invalid
from pilothouse.evaluations.editing import draft_evaluation, store_draft
from pilothouse.evaluations.feature import Evaluations
from pilothouse.evaluations.models import Evaluation
from pilothouse.evaluations.records import find_evaluation, require_saving
from pilothouse.evaluations.running.planning import NO_TARGET, can_replay
from pilothouse.evaluations.scenario_editing import merge_suite
from pilothouse.evaluations.schemas import Merged, NewEvaluation, ScenarioMerge


def create_runnable(evaluations: Evaluations, caller: Caller, new: NewEvaluation) -> Evaluation:
    caller.require_scope("evals:write")
    evaluation, scenarios = draft_evaluation(evaluations, caller, new)
    require_saving(caller, evaluation)
    if scenarios:
        _require_replaying(evaluations, evaluation)
    return store_draft(evaluations, evaluation, scenarios)


def merge_runnable(evaluations: Evaluations, caller: Caller, evaluation_id: str, given: ScenarioMerge) -> Merged:
    caller.require_scope("evals:write")
    with evaluations.platform.database.read(caller.tenant_id) as session:
        evaluation = find_evaluation(session, evaluation_id)
    _require_replaying(evaluations, evaluation)
    return merge_suite(evaluations, caller, evaluation_id, given)


def _require_replaying(evaluations: Evaluations, evaluation: Evaluation) -> None:
    with evaluations.platform.database.read(evaluation.tenant_id) as session:
        agent = find_agent(session, evaluation.agent_id)
    if not can_replay(evaluations, agent, evaluation):
        raise Invalid(NO_TARGET, code="no_target")
