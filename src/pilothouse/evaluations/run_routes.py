from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel

from pilothouse.access.authentication import CallerDep
from pilothouse.core.requests import base_url
from pilothouse.evaluations import run_reading
from pilothouse.evaluations.brief import fix_prompt
from pilothouse.evaluations.feature import EvaluationsDep
from pilothouse.evaluations.overruling import overrule
from pilothouse.evaluations.reports import Format, Theme, write_report
from pilothouse.evaluations.run_schemas import (
    DrillDown,
    EvaluationRunQuery,
    EvaluationRunReply,
    FixPrompt,
    Matrix,
    NewOverruling,
    ResultReply,
    RunComparison,
    StartedRun,
)

router = APIRouter(prefix="/api/evaluations/{evaluation_id}", tags=["Evaluations"])

_REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'self'"
)


@router.get("/runs/{run_id}", response_model=EvaluationRunReply)
def get_evaluation_run(
    evaluations: EvaluationsDep,
    caller: CallerDep,
    evaluation_id: str,
    run_id: str,
    query: Annotated[EvaluationRunQuery, Query()],
) -> Response:
    return _large(EvaluationRunReply(run=run_reading.get_run(evaluations, caller, evaluation_id, run_id, query)))


@router.get("/runs/{run_id}/progress")
def get_progress(evaluations: EvaluationsDep, caller: CallerDep, evaluation_id: str, run_id: str) -> StartedRun:
    """The run's status and counts. It reads no result, and so may be asked often."""
    return StartedRun(run=run_reading.get_progress(evaluations, caller, evaluation_id, run_id))


@router.get("/runs/{run_id}/matrix", response_model=Matrix)
def get_matrix(evaluations: EvaluationsDep, caller: CallerDep, evaluation_id: str, run_id: str) -> Response:
    return _large(run_reading.get_matrix(evaluations, caller, evaluation_id, run_id))


@router.get("/runs/{run_id}/scenario")
def get_drill_down(
    evaluations: EvaluationsDep, caller: CallerDep, evaluation_id: str, run_id: str, key: str
) -> DrillDown:
    return run_reading.get_drill_down(evaluations, caller, evaluation_id, run_id, key)


@router.get("/runs/{run_id}/fix_prompt")
def get_fix_prompt(
    evaluations: EvaluationsDep,
    caller: CallerDep,
    request: Request,
    evaluation_id: str,
    run_id: str,
    item: int,
    model: str | None = None,
) -> FixPrompt:
    console = base_url(request, evaluations.platform.settings.public_url)
    return FixPrompt(
        markdown=fix_prompt(evaluations, caller, evaluation_id, run_id, item, base_url=console, model=model)
    )


@router.get("/runs/{run_id}/compare", response_model=RunComparison)
def compare_runs(
    evaluations: EvaluationsDep, caller: CallerDep, evaluation_id: str, run_id: str, base: str | None = None
) -> Response:
    return _large(run_reading.compare_runs(evaluations, caller, evaluation_id, run_id, base))


@router.get("/runs/{run_id}/report", response_class=HTMLResponse)
def get_report(
    evaluations: EvaluationsDep,
    caller: CallerDep,
    evaluation_id: str,
    run_id: str,
    theme: Theme | None = None,
    format: Format = "html",
) -> Response:
    document = write_report(evaluations, caller, evaluation_id, run_id, format, theme)
    headers = {"Content-Disposition": f'attachment; filename="{document.filename}"'}
    if format == "html":
        headers = {
            "Content-Disposition": f'inline; filename="{document.filename}"',
            "Content-Security-Policy": _REPORT_POLICY,
            "X-Frame-Options": "SAMEORIGIN",
        }
    return Response(document.text, headers=headers, media_type=document.media_type)


@router.put("/runs/{run_id}/results/{result_id}/overruling")
def overrule_result(
    evaluations: EvaluationsDep, caller: CallerDep, evaluation_id: str, run_id: str, result_id: str, body: NewOverruling
) -> ResultReply:
    return ResultReply(result=overrule(evaluations, caller, evaluation_id, run_id, result_id, body))


def _large(reply: BaseModel) -> Response:
    """Encoded in the route's thread, where FastAPI would do it on the event loop."""
    return Response(reply.model_dump_json(), media_type="application/json")
