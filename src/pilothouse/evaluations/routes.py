from typing import Annotated

from fastapi import APIRouter, Query

from pilothouse.access.authentication import CallerDep
from pilothouse.evaluations.feature import EvaluationsDep
from pilothouse.evaluations.schemas import *

router = APIRouter(prefix="/api/evaluations", tags=["Evaluations"])


@router.get("")
def list_evaluations(
    evaluations: EvaluationsDep, caller: CallerDep, query: Annotated[EvaluationQuery, Query()]
) -> EvaluationList:
    raise NotImplementedError


@router.post("", status_code=201)
def create_evaluation(evaluations: EvaluationsDep, caller: CallerDep, body: NewEvaluationBody) -> EvaluationReply:
    raise NotImplementedError


@router.get("/{evaluation_id}")
def get_evaluation(evaluations: EvaluationsDep, caller: CallerDep, evaluation_id: str) -> EvaluationReply:
    raise NotImplementedError


@router.patch("/{evaluation_id}")
def update_evaluation(
    evaluations: EvaluationsDep, caller: CallerDep, evaluation_id: str, body: EvaluationChangesBody
) -> EvaluationReply:
    raise NotImplementedError


@router.delete("/{evaluation_id}", status_code=204)
def delete_evaluation(evaluations: EvaluationsDep, caller: CallerDep, evaluation_id: str) -> None:
    raise NotImplementedError


@router.get("/{evaluation_id}/scenarios")
def list_scenarios(evaluations: EvaluationsDep, caller: CallerDep, evaluation_id: str) -> ScenarioList:
    raise NotImplementedError


@router.put("/{evaluation_id}/scenarios")
def replace_scenarios(
    evaluations: EvaluationsDep, caller: CallerDep, evaluation_id: str, body: ScenarioReplacement
) -> ScenarioList:
    raise NotImplementedError


@router.post("/{evaluation_id}/scenarios")
def merge_scenarios(evaluations: EvaluationsDep, caller: CallerDep, evaluation_id: str, body: ScenarioMerge) -> Merged:
    raise NotImplementedError


@router.patch("/{evaluation_id}/scenarios/{scenario_id}")
def update_scenario(
    evaluations: EvaluationsDep, caller: CallerDep, evaluation_id: str, scenario_id: str, body: ScenarioChangesBody
) -> ScenarioReply:
    raise NotImplementedError


@router.delete("/{evaluation_id}/scenarios/{scenario_id}", status_code=204)
def delete_scenario(evaluations: EvaluationsDep, caller: CallerDep, evaluation_id: str, scenario_id: str) -> None:
    raise NotImplementedError
