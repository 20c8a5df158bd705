from typing import Annotated

from fastapi import APIRouter, Query

from pilothouse.access.authentication import CallerDep
from pilothouse.runs.schemas import (
    Answer,
    InputRequestList,
    InputRequestQuery,
    InputRequestReply,
    NewRun,
    RunList,
    RunPage,
    RunQuery,
    RunReply,
    RunResult,
)

router = APIRouter(prefix="/api", tags=["Runs"])


@router.post("/agents/{agent_id}/execute", status_code=202)
def execute_agent(caller: CallerDep, agent_id: str, new: NewRun) -> RunReply:
    raise NotImplementedError


@router.post("/agents/{agent_id}/test")
def test_agent(caller: CallerDep, agent_id: str, new: NewRun) -> RunResult:
    raise NotImplementedError


@router.get("/runs")
def list_runs(caller: CallerDep, query: Annotated[RunQuery, Query()]) -> RunList:
    raise NotImplementedError


@router.get("/runs/{run_id}")
def get_run(caller: CallerDep, run_id: str) -> RunPage:
    raise NotImplementedError


@router.post("/runs/{run_id}/cancel")
def cancel_run(caller: CallerDep, run_id: str) -> RunReply:
    raise NotImplementedError


@router.get("/input_requests")
def list_input_requests(caller: CallerDep, query: Annotated[InputRequestQuery, Query()]) -> InputRequestList:
    raise NotImplementedError


@router.post("/input_requests/{request_id}/answer")
def answer_input_request(caller: CallerDep, request_id: str, given: Answer | None = None) -> InputRequestReply:
    raise NotImplementedError


@router.post("/input_requests/{request_id}/decline")
def decline_input_request(caller: CallerDep, request_id: str) -> InputRequestReply:
    raise NotImplementedError
