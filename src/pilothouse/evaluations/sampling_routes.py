from fastapi import APIRouter

from pilothouse.access.authentication import CallerDep
from pilothouse.evaluations.generations import recorded_models
from pilothouse.scoring.scenarios import Shape
from pilothouse.traces.feature import TracesDep

router = APIRouter(prefix="/api/agents", tags=["Evaluations"])


class RecordedModels(Shape):
    models: list[str]


@router.get("/{agent_id}/recorded_models")
def list_recorded_models(agent_id: str, traces: TracesDep, caller: CallerDep) -> RecordedModels:
    """The names that the agent's generations were recorded under, by which a sampling evaluation compares them."""
    return RecordedModels(models=recorded_models(traces, caller, agent_id))
