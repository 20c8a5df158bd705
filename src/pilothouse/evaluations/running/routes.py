from fastapi import APIRouter

from pilothouse.access.authentication import CallerDep
from pilothouse.evaluations.feature import EvaluationsDep
from pilothouse.evaluations.run_schemas import EstimateReply, Selection, StartedRun
from pilothouse.evaluations.schemas import NewEvaluationBody

router = APIRouter(prefix="/api/evaluations", tags=["Evaluations"])


@router.post("/estimate")
def estimate_new_evaluation(evaluations: EvaluationsDep, caller: CallerDep, body: NewEvaluationBody) -> EstimateReply:
    raise NotImplementedError


@router.post("/{evaluation_id}/estimate")
def estimate_evaluation(
    evaluations: EvaluationsDep, caller: CallerDep, evaluation_id: str, selection: Selection | None = None
) -> EstimateReply:
    raise NotImplementedError


@router.post("/{evaluation_id}/run", status_code=202)
def run_evaluation(
    evaluations: EvaluationsDep, caller: CallerDep, evaluation_id: str, selection: Selection | None = None
) -> StartedRun:
    raise NotImplementedError


@router.post("/{evaluation_id}/runs/{run_id}/cancel")
def cancel_evaluation_run(
    evaluations: EvaluationsDep, caller: CallerDep, evaluation_id: str, run_id: str
) -> StartedRun:
    raise NotImplementedError
