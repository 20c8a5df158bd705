from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Depends, Request, Response

from pilothouse.access.authentication import CallerDep, PlatformDep
from pilothouse.core.errors import NotOffered, UnsupportedMedia
from pilothouse.core.requests import base_url
from pilothouse.evaluations.collector.collecting import collect_report
from pilothouse.evaluations.collector.envelopes import read_envelope
from pilothouse.evaluations.collector.parsing import LARGEST_REPORT, too_large
from pilothouse.evaluations.collector.schemas import ReportEnvelope, ReportReceipt
from pilothouse.evaluations.feature import EvaluationsDep

_JSON = "application/json"
_BODY = {"requestBody": {"required": True, "content": {_JSON: {"schema": {"type": "object"}}}}}


async def _offered(platform: PlatformDep, _: CallerDep) -> None:
    if platform.settings.traces_only:
        raise NotOffered("This console keeps traces only, and no evaluations.")


router = APIRouter(prefix="/api/evaluation_reports", tags=["Evaluations"], dependencies=[Depends(_offered)])


async def _body_of(request: Request, caller: CallerDep) -> bytes:
    caller.require_any_scope("traces:write", "evals:write")
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != _JSON:
        raise UnsupportedMedia(f"Send the report with `Content-Type: {_JSON}`.")
    body = bytearray()
    async for part in request.stream():
        body += part
        if len(body) > LARGEST_REPORT:
            raise too_large()
    return bytes(body)


@router.post("", status_code=201, openapi_extra=_BODY)
async def publish_evaluation_report(
    request: Request,
    response: Response,
    evaluations: EvaluationsDep,
    caller: CallerDep,
    body: Annotated[bytes, Depends(_body_of)],
) -> ReportReceipt:
    """Takes `{version: 1, run_id, source, agent_name, suite, report}`. The same report again answers 200."""
    base = base_url(request, evaluations.platform.settings.public_url)
    receipt = await to_thread.run_sync(collect_report, evaluations, caller, body, base)
    response.status_code = 200 if receipt.duplicate else 201
    return receipt


@router.get("/{run_id:path}", response_model_exclude_none=True)
def get_evaluation_report(evaluations: EvaluationsDep, caller: CallerDep, run_id: str) -> ReportEnvelope:
    return read_envelope(evaluations, caller, run_id)
