from fastapi import APIRouter

from pilothouse.access.authentication import CallerDep
from pilothouse.evaluations.capture.saving import draft_scenario, save_as_scenario
from pilothouse.evaluations.capture.schemas import Capture, Captured, ScenarioDraft, Source
from pilothouse.evaluations.feature import EvaluationsDep

router = APIRouter(prefix="/api", tags=["Evaluations"])


@router.get("/traces/{trace_id}/scenario")
def draft_scenario_from_trace(
    evaluations: EvaluationsDep, caller: CallerDep, trace_id: str, agent_id: str | None = None
) -> ScenarioDraft:
    return draft_scenario(evaluations, caller, Source(trace_id=trace_id), agent_id)


@router.post("/traces/{trace_id}/scenario", status_code=201)
def save_trace_as_scenario(
    evaluations: EvaluationsDep, caller: CallerDep, trace_id: str, capture: Capture | None = None
) -> Captured:
    return save_as_scenario(evaluations, caller, Source(trace_id=trace_id), capture or Capture())


@router.get("/messages/{message_id}/scenario")
def draft_scenario_from_turn(
    evaluations: EvaluationsDep, caller: CallerDep, message_id: str, agent_id: str | None = None
) -> ScenarioDraft:
    return draft_scenario(evaluations, caller, Source(message_id=message_id), agent_id)


@router.post("/messages/{message_id}/scenario", status_code=201)
def save_turn_as_scenario(
    evaluations: EvaluationsDep, caller: CallerDep, message_id: str, capture: Capture | None = None
) -> Captured:
    return save_as_scenario(evaluations, caller, Source(message_id=message_id), capture or Capture())
