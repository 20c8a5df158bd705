from typing import Annotated

from fastapi import APIRouter, Query

from pilothouse.access.authentication import CallerDep
from pilothouse.evaluations import editing, reading, scenario_editing
from pilothouse.evaluations.feature import EvaluationsDep
from pilothouse.evaluations.running.starting import create_and_start
from pilothouse.evaluations.schemas import (
    EvaluationChangesBody,
    EvaluationList,
    EvaluationQuery,
    EvaluationReply,
    Merged,
    NewEvaluationBody,
    ScenarioChangesBody,
    ScenarioList,
    ScenarioMerge,
    ScenarioReplacement,
    ScenarioReply,
)

router = APIRouter(prefix="/api/evaluations", tags=["Evaluations"])


@router.get("")
def list_evaluations(
    evaluations: EvaluationsDep, caller: CallerDep, query: Annotated[EvaluationQuery, Query()]
) -> EvaluationList:
    return reading.list_evaluations(evaluations, caller, query)


@router.post("", status_code=201)
def create_evaluation(evaluations: EvaluationsDep, caller: CallerDep, body: NewEvaluationBody) -> EvaluationReply:
    """It starts a first run, unless `run` is false. If that run would be refused, nothing is made."""
    created = create_and_start(evaluations, caller, body.evaluation)
    evaluation = reading.get_evaluation(evaluations, caller, created.id)
    return EvaluationReply(evaluation=evaluation, run=evaluation.latest_run)


@router.get("/{evaluation_id}")
def get_evaluation(
    evaluations: EvaluationsDep,
    caller: CallerDep,
    evaluation_id: str,
    runs: Annotated[int, Query(ge=0, le=500, description="How many runs to list")] = reading.LISTED_RUNS,
) -> EvaluationReply:
    return EvaluationReply(evaluation=reading.get_evaluation(evaluations, caller, evaluation_id, runs))


@router.patch("/{evaluation_id}")
def update_evaluation(
    evaluations: EvaluationsDep, caller: CallerDep, evaluation_id: str, body: EvaluationChangesBody
) -> EvaluationReply:
    editing.update_evaluation(evaluations, caller, evaluation_id, body.evaluation)
    return EvaluationReply(evaluation=reading.get_evaluation(evaluations, caller, evaluation_id))


@router.delete("/{evaluation_id}", status_code=204)
def delete_evaluation(evaluations: EvaluationsDep, caller: CallerDep, evaluation_id: str) -> None:
    editing.delete_evaluation(evaluations, caller, evaluation_id)


@router.get("/{evaluation_id}/scenarios")
def list_scenarios(evaluations: EvaluationsDep, caller: CallerDep, evaluation_id: str) -> ScenarioList:
    return scenario_editing.list_scenarios(evaluations, caller, evaluation_id)


@router.put("/{evaluation_id}/scenarios")
def replace_scenarios(
    evaluations: EvaluationsDep, caller: CallerDep, evaluation_id: str, body: ScenarioReplacement
) -> ScenarioList:
    return scenario_editing.replace_suite(evaluations, caller, evaluation_id, body)


@router.post("/{evaluation_id}/scenarios")
def merge_scenarios(evaluations: EvaluationsDep, caller: CallerDep, evaluation_id: str, body: ScenarioMerge) -> Merged:
    return scenario_editing.merge_suite(evaluations, caller, evaluation_id, body)


@router.patch("/{evaluation_id}/scenarios/{scenario_id}")
def update_scenario(
    evaluations: EvaluationsDep, caller: CallerDep, evaluation_id: str, scenario_id: str, body: ScenarioChangesBody
) -> ScenarioReply:
    changed = scenario_editing.update_scenario(evaluations, caller, evaluation_id, scenario_id, body.scenario)
    return ScenarioReply(scenario=changed)


@router.delete("/{evaluation_id}/scenarios/{scenario_id}", status_code=204)
def delete_scenario(evaluations: EvaluationsDep, caller: CallerDep, evaluation_id: str, scenario_id: str) -> None:
    scenario_editing.delete_scenario(evaluations, caller, evaluation_id, scenario_id)
