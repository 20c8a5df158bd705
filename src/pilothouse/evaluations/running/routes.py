from fastapi import APIRouter

from pilothouse.access.authentication import CallerDep
from pilothouse.evaluations.feature import Evaluations, EvaluationsDep
from pilothouse.evaluations.models import EvaluationRun
from pilothouse.evaluations.run_schemas import EstimateReply, Selection, StartedRun
from pilothouse.evaluations.running import starting
from pilothouse.evaluations.schemas import NewEvaluationBody
from pilothouse.evaluations.views import run_summary

router = APIRouter(prefix="/api/evaluations", tags=["Evaluations"])


@router.post("/estimate")
def estimate_new_evaluation(evaluations: EvaluationsDep, caller: CallerDep, body: NewEvaluationBody) -> EstimateReply:
    """What the first run of this evaluation would do. Nothing is stored."""
    return EstimateReply(estimate=starting.estimate_new(evaluations, caller, body.evaluation))


@router.post("/{evaluation_id}/estimate")
def estimate_evaluation(
    evaluations: EvaluationsDep, caller: CallerDep, evaluation_id: str, selection: Selection | None = None
) -> EstimateReply:
    """The replays, their likely cost, and the tools that would really run."""
    return EstimateReply(estimate=starting.estimate_run(evaluations, caller, evaluation_id, selection or Selection()))


@router.post("/{evaluation_id}/run", status_code=202)
def run_evaluation(
    evaluations: EvaluationsDep, caller: CallerDep, evaluation_id: str, selection: Selection | None = None
) -> StartedRun:
    run = starting.start_evaluation_run(evaluations, caller, evaluation_id, selection or Selection())
    return _reply(evaluations, run)


@router.post("/{evaluation_id}/runs/{run_id}/cancel")
def cancel_evaluation_run(
    evaluations: EvaluationsDep, caller: CallerDep, evaluation_id: str, run_id: str
) -> StartedRun:
    return _reply(evaluations, starting.cancel_evaluation_run(evaluations, caller, evaluation_id, run_id))


def _reply(evaluations: Evaluations, run: EvaluationRun) -> StartedRun:
    with evaluations.platform.database.read(run.tenant_id) as session:
        return StartedRun(run=run_summary(session, run))
