"""What runs ask of a person, and how they end."""

from datetime import datetime
from typing import Annotated

from anyio import move_on_after, to_thread
from pydantic import Field

from pilothouse.core.errors import Invalid
from pilothouse.core.text import Text
from pilothouse.evaluations.running.watching import LONGEST_WAIT
from pilothouse.mcp.operations.operation import Answer, Arguments, Call, Operation
from pilothouse.mcp.operations.paging import Limit
from pilothouse.mcp.operations.parts import (
    PAGE_TEXT,
    ROOM,
    Offset,
    PartPage,
    PartPath,
    fitting,
    opening,
    read_part,
    size_of,
)
from pilothouse.runs import answering, reading
from pilothouse.runs.schemas import InputRequestQuery, InputRequestRow, PageMeta, RunDetail, RunStatus
from pilothouse.runs.waiting import until_settled

Id = Annotated[Text, Field(min_length=1, max_length=200)]


class RequestSearch(Arguments):
    run_id: Id | None = None
    page: int = Field(1, ge=1, le=1_000_000)
    per_page: Limit = 50


class PendingRequests(Answer):
    input_requests: list[InputRequestRow]
    meta: PageMeta
    more: str | None = Field(None, description="How to read what is left out")


def list_requests(call: Call, wanted: RequestSearch) -> PendingRequests:
    query = InputRequestQuery(**dict(wanted))
    found = reading.list_input_requests(call.evaluations.runs, call.caller, query)
    rows = found.input_requests
    shown = len(fitting((row.model_dump() for row in rows), ROOM)) or 1
    more = f"Only {shown} of this page fit. Start again with per_page {shown}." if shown < len(rows) else None
    return PendingRequests(input_requests=rows[:shown], meta=found.meta, more=more)


class RequestAnswer(Arguments):
    input_request_id: Id
    answer: str = Field(description="Text, or exactly one of the request's options")


class RunState(Answer):
    id: str
    status: RunStatus
    trace_id: str


class AnsweredRequest(Answer):
    input_request: InputRequestRow
    run: RunState


def answer_request(call: Call, given: RequestAnswer) -> AnsweredRequest:
    runs = call.evaluations.runs
    request = answering.read_request(runs, call.caller, given.input_request_id)
    if request.kind not in ("text", "choice"):
        raise Invalid(
            f"A {request.kind} request is for a person, who can answer it in the console: {call.base_url}/interactions",
            code="answer_in_console",
        )
    return AnsweredRequest.model_validate(answering.answer_request(runs, call.caller, request.id, given.answer))


class RunChoice(Arguments):
    run_id: Id
    wait_seconds: float = Field(0, ge=0, le=LONGEST_WAIT, description="Waits up to this long for it to end or pause")
    part: PartPath | None = Field(None, description="Read one part in pages: output, input_prompt")
    offset: Offset = 0


class RunOutcome(RunState):
    agent_id: str
    agent_version: int
    sandbox_id: str | None
    input_preview: str
    output: str | None
    error: str | None
    error_code: str | None
    waiting_for: str | None
    input_requests: list[InputRequestRow] = Field(description="The pending ones")
    duration_ms: float | None
    tokens: int
    cost: float | None
    created_at: datetime


class RunReading(Answer):
    run: RunOutcome | None = None
    page: PartPage | None = None
    more: str | None = Field(None, description="How to read what is left out")


def _read_run(call: Call, run_id: str) -> RunDetail:
    call.caller.require_scope("runs:read")
    return reading.read_run(call.evaluations.runs, call.caller.tenant_id, run_id)


async def _wait_for_run(call: Call, wanted: RunChoice) -> None:
    if wanted.wait_seconds:
        run = await to_thread.run_sync(_read_run, call, wanted.run_id)
        with move_on_after(wanted.wait_seconds):
            await until_settled(call.evaluations.runs, call.caller.tenant_id, run.id)


def get_run(call: Call, wanted: RunChoice) -> RunReading:
    whole = _read_run(call, wanted.run_id)
    if wanted.part or wanted.offset:
        record = call.withhold(whole.model_dump(mode="json"))
        return RunReading(page=read_part(call, record, wanted.part or "output", wanted.offset))
    run, rest = RunOutcome.model_validate(whole), None
    if run.output:
        run.output, rest = opening(call, run.output, max(ROOM - size_of(run.model_dump(exclude={"output"})), 1000))
    more = f'The output goes on. Read the rest with part "output" and offset {rest}.' if rest else None
    return RunReading(run=run, more=more)


OPERATIONS = [
    Operation(
        name="input_requests_list",
        title="List requests for input",
        description="See what paused runs are waiting for, newest first. Answer a text or choice request with "
        "input_requests_answer; the other kinds are for a person.",
        arguments=RequestSearch,
        answer=PendingRequests,
        perform=list_requests,
        scopes=("runs:read",),
        read_only=True,
    ),
    Operation(
        name="input_requests_answer",
        title="Answer a request for input",
        description="Answer a paused run's text or choice request. The run goes on in the background: read what came "
        "of it with agent_runs_get.",
        arguments=RequestAnswer,
        answer=AnsweredRequest,
        perform=answer_request,
        scopes=("workflows:run",),
        read_only=False,
    ),
    Operation(
        name="agent_runs_get",
        title="Read an agent's run",
        description="Read the status, output or error of an agent's run, or what it is waiting for. Give wait_seconds "
        "in place of polling.",
        arguments=RunChoice,
        answer=RunReading,
        perform=get_run,
        scopes=("runs:read",),
        read_only=True,
        whole=("output", PAGE_TEXT),
        wait=_wait_for_run,
    ),
]
