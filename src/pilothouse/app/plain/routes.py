"""The routes under /console."""

from fastapi import APIRouter, Request
from starlette.responses import RedirectResponse, Response

from pilothouse.access.authentication import CallerDep
from pilothouse.app.plain.rendering import STYLESHEET
from pilothouse.app.plain.views import Page
from pilothouse.core.requests import prefix

router = APIRouter(prefix="/console", tags=["Pages without JavaScript"], default_response_class=Response)


@router.get("", status_code=302, response_class=RedirectResponse)
@router.get("/", include_in_schema=False)
async def open_plain_pages(request: Request) -> Response:
    return RedirectResponse(f"{prefix(request)}/console/traces", status_code=302)


@router.get("/traces")
def get_traces_page(request: Request, caller: CallerDep) -> Response:
    """Takes the parameters of `GET /api/traces`."""
    return Page(request, caller, "traces").traces()


@router.get("/traces/{trace_id}")
def get_trace_page(request: Request, caller: CallerDep, trace_id: str, span: str | None = None) -> Response:
    return Page(request, caller, "traces").trace(trace_id, span)


@router.get("/metrics")
def get_metrics_page(request: Request, caller: CallerDep) -> Response:
    """Takes the parameters of `GET /api/metrics`."""
    return Page(request, caller, "metrics").metrics()


@router.get("/plain.css")
def get_plain_stylesheet() -> Response:
    return Response(STYLESHEET, media_type="text/css", headers={"Cache-Control": "private, max-age=300"})
