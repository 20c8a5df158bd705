from typing import Annotated, Literal

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from pilothouse.access.authentication import CallerDep
from pilothouse.evaluations.feature import EvaluationsDep
from pilothouse.evaluations.run_schemas import *

router = APIRouter(prefix="/api/evaluations/{evaluation_id}", tags=["Evaluations"])


@router.get("/runs/{run_id}")
def get_evaluation_run(
    evaluations: EvaluationsDep,
    caller: CallerDep,
    evaluation_id: str,
    run_id: str,
    query: Annotated[EvaluationRunQuery, Query()],
) -> EvaluationRunReply:
    raise NotImplementedError


@router.get("/runs/{run_id}/matrix")
def get_matrix(evaluations: EvaluationsDep, caller: CallerDep, evaluation_id: str, run_id: str) -> Matrix:
    raise NotImplementedError


@router.get("/runs/{run_id}/scenario")
def get_drill_down(
    evaluations: EvaluationsDep, caller: CallerDep, evaluation_id: str, run_id: str, key: str
) -> DrillDown:
    raise NotImplementedError


@router.get("/runs/{run_id}/fix_prompt")
def get_fix_prompt(
    evaluations: EvaluationsDep, caller: CallerDep, evaluation_id: str, run_id: str, item: int, model: str | None = None
) -> FixPrompt:
    raise NotImplementedError


@router.get("/runs/{run_id}/compare")
def compare_runs(
    evaluations: EvaluationsDep, caller: CallerDep, evaluation_id: str, run_id: str, base: str | None = None
) -> RunComparison:
    raise NotImplementedError


@router.get("/runs/{run_id}/report")
def get_report(
    evaluations: EvaluationsDep,
    caller: CallerDep,
    evaluation_id: str,
    run_id: str,
    theme: Literal["light", "dark"] | None = None,
    format: Literal["html", "json", "markdown", "junit"] = "html",
) -> HTMLResponse:
    raise NotImplementedError


@router.put("/runs/{run_id}/results/{result_id}/overruling")
def overrule_result(
    evaluations: EvaluationsDep, caller: CallerDep, evaluation_id: str, run_id: str, result_id: str, body: NewOverruling
) -> ResultReply:
    raise NotImplementedError
