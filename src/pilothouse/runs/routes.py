from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Query, Request, Response

from pilothouse.access.authentication import CallerDep, PlatformDep
from pilothouse.core.blobs import blob_response
from pilothouse.core.errors import Invalid
from pilothouse.runs import answering, attachments, ending, reading
from pilothouse.runs.feature import RunsDep
from pilothouse.runs.forms import NEW_RUN_BODY, read_new_run
from pilothouse.runs.schemas import (
    Answer,
    AnswerWarnings,
    InputRequestList,
    InputRequestQuery,
    InputRequestReply,
    RunList,
    RunPage,
    RunQuery,
    RunReply,
    RunResult,
)
from pilothouse.runs.starting import start_run
from pilothouse.runs.views import run_summary
from pilothouse.runs.waiting import until_settled

router = APIRouter(prefix="/api", tags=["Runs"])


@router.post("/agents/{agent_id}/execute", status_code=202, openapi_extra=NEW_RUN_BODY)
async def execute_agent(request: Request, runs: RunsDep, caller: CallerDep, agent_id: str) -> RunReply:
    """Starts a run and answers at once."""
    run = await to_thread.run_sync(start_run, runs, caller, agent_id, *await read_new_run(request))
    return RunReply(run=run_summary(run))


@router.post("/agents/{agent_id}/test", openapi_extra=NEW_RUN_BODY)
async def test_agent(request: Request, runs: RunsDep, caller: CallerDep, agent_id: str) -> RunResult:
    """Starts a run, and answers once it has ended or paused."""
    started = await to_thread.run_sync(start_run, runs, caller, agent_id, *await read_new_run(request))
    await until_settled(runs, caller.tenant_id, started.id)
    run = await to_thread.run_sync(reading.read_run, runs, caller.tenant_id, started.id)
    return RunResult(run=run, output=run.output)


@router.get("/runs")
def list_runs(runs: RunsDep, caller: CallerDep, query: Annotated[RunQuery, Query()]) -> RunList:
    return reading.list_runs(runs, caller, query)


@router.get("/runs/{run_id}")
def get_run(runs: RunsDep, caller: CallerDep, run_id: str) -> RunPage:
    return reading.get_run(runs, caller, run_id)


@router.get("/runs/{run_id}/attachments/{attachment_id}", response_class=Response)
def get_attachment(platform: PlatformDep, caller: CallerDep, run_id: str, attachment_id: str) -> Response:
    return blob_response(*attachments.read_attachment(platform, caller, run_id, attachment_id))


@router.post("/runs/{run_id}/cancel")
def cancel_run(runs: RunsDep, caller: CallerDep, run_id: str) -> RunReply:
    return RunReply(run=run_summary(ending.cancel_run(runs, caller, run_id)))


@router.get("/input_requests")
def list_input_requests(
    runs: RunsDep, caller: CallerDep, query: Annotated[InputRequestQuery, Query()]
) -> InputRequestList:
    return reading.list_input_requests(runs, caller, query)


@router.post("/input_requests/{request_id}/answer")
def answer_input_request(
    request: Request, runs: RunsDep, caller: CallerDep, request_id: str, given: Answer | None = None
) -> InputRequestReply:
    if request.query_params:  # `?answer=false` would pass for no answer, which approves.
        raise Invalid('Send the answer in the body, as {"answer": ...}, and nothing in the address.')
    return answering.answer_request(runs, caller, request_id, given and given.answer)


@router.post("/input_requests/{request_id}/check")
def check_input_request_answer(runs: RunsDep, caller: CallerDep, request_id: str, given: Answer) -> AnswerWarnings:
    """Refuses or warns as answering would, and leaves the request waiting."""
    return AnswerWarnings(warnings=answering.warnings_of_answer(runs, caller, request_id, given.answer))


@router.post("/input_requests/{request_id}/decline")
def decline_input_request(runs: RunsDep, caller: CallerDep, request_id: str) -> InputRequestReply:
    return answering.decline_request(runs, caller, request_id)
