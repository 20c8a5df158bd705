"""Finding traces, and reading one."""

from datetime import datetime
from typing import Annotated, Any, Literal
from urllib.parse import quote

from pydantic import BaseModel, Field

from pilothouse.core.errors import Invalid
from pilothouse.mcp.operations.operation import Answer, Arguments, Call, Operation
from pilothouse.mcp.operations.outline import lists_of, outlined, outlined_span
from pilothouse.mcp.operations.parts import PAGE_TEXT, ROOM, Json, Offset, PartPage, PartPath, fitting, read_part
from pilothouse.mcp.operations.senders import labels_meant
from pilothouse.telemetry.facts import Source
from pilothouse.telemetry.failure import ErrorClass
from pilothouse.traces import reading
from pilothouse.traces.filters import write_cursor
from pilothouse.traces.schemas import Name, Status, Text, TraceQuery
from pilothouse.traces.senders import senders_of
from pilothouse.traces.store.interface import Cursor, micros

# Not even this many of the shortest rows fit in a reply, so more would be read in vain.
MOST_TRACES = 60
Count = Annotated[int, Field(ge=0, le=10**12)]


class TraceSearch(Arguments):
    q: Annotated[str, Field(max_length=2000)] | None = Field(
        None, description='Words in messages, tool calls or errors. Also "a phrase" and prefix*'
    )
    agent: Text | None = Field(None, description="Its name in traces, or its slug or id")
    status: Status | None = None
    error_class: ErrorClass | None = None
    service: Text | None = None
    environment: Text | None = None
    release: Text | None = None
    source: Source | None = None
    model: Text | None = None
    tool: Text | None = None
    failed_tool: Text | None = Field(None, description="A tool that failed, even if the run went on")
    user: Text | None = None
    conversation: Text | None = None
    feedback: Literal[0, 1] | None = Field(None, description="0 for a thumb down, 1 for up")
    since_minutes: int | None = Field(None, ge=1, le=10**8)
    since: datetime | None = None
    until: datetime | None = None
    min_tokens: Count | None = None
    min_duration_ms: float | None = Field(None, ge=0, le=1e12)
    limit: int = Field(20, ge=1, description="A page ends sooner if the reply is full")
    before: Text | None = Field(None, description="The `next_before` of the page before")


class FoundTrace(BaseModel):
    trace_id: str
    timestamp: str
    status: Status
    error_class: ErrorClass | None
    error: str | None
    agent: str | None
    action: str | None
    model: str | None
    service: str | None
    source: str
    duration_ms: float
    tool_errors: int
    tokens: dict[str, int | None]
    cost: float | None
    input_preview: str | None
    output_preview: str | None


_FOUND_FIELDS = tuple(FoundTrace.model_fields)


class FoundTraces(Answer):
    traces: list[FoundTrace]
    next_before: str | None


def search_traces(call: Call, wanted: TraceSearch) -> FoundTraces:
    call.caller.require_scope("traces:read")
    filters = wanted.model_dump(exclude_none=True, exclude={"limit", "since_minutes"})
    if senders := senders_of(labels_meant(call, wanted.agent)):
        del filters["agent"]
    size = min(wanted.limit, MOST_TRACES)
    while True:
        query = TraceQuery(**filters, minutes=wanted.since_minutes, per_page=size)
        page = reading.list_traces(call.evaluations.traces, call.caller, query, senders)
        rows = [_found(row) for row in page["traces"]]
        if (size := len(fitting(rows, ROOM)) or 1) >= len(rows):
            return FoundTraces.model_validate(page | {"traces": rows})
        # Only the store can say where a page ends among traces that began together, so then it is asked again.
        if (began := rows[size - 1]["timestamp"]) != rows[size]["timestamp"]:
            earlier = write_cursor(Cursor(micros(datetime.fromisoformat(began)), key=0))
            return FoundTraces.model_validate({"traces": rows[:size], "next_before": earlier})


def _found(row: Json) -> Json:
    tokens = {"input": row["tokens"]["input"], "output": row["tokens"]["output"]}
    return {name: row[name] for name in _FOUND_FIELDS} | {"tokens": tokens}


class TraceChoice(Arguments):
    trace_id: Name = Field(description="The id, or its first 8 characters")
    span_id: Name | None = Field(None, description="Read this span, with its messages and attributes")
    part: PartPath | None = Field(
        None,
        description="Read one part in pages. Of a trace: spans, failed_spans, messages, messages.3.content, "
        "tool_calls.0.result. Of a span: input, output.0.content, attributes.NAME",
    )
    offset: Offset = 0


LeftOut = Annotated[dict[str, int], Field(description="How many items of each list are not shown")]


class ShownTrace(FoundTrace):
    url: str
    name: str
    complete: bool
    provider: str | None
    environment: str | None
    release: str | None
    user: str | None
    conversation: str | None
    waiting_ms: float
    span_count: int
    llm_calls: int
    tool_call_count: int
    cost_estimated: bool
    unpriced_calls: int
    outline: bool = Field(description="Its lists are a selection, and each item has its `index` in the whole")
    left_out: LeftOut = {}
    failed_spans: list[Json]
    messages: list[Json]
    tool_calls: list[Json] = Field(description="Each has name, arguments, result, error and span_id")
    spans: list[Json] = Field(description="In tree order. Times are milliseconds")
    span_groups: list[Json] = Field([], description="In an outline, the spans' totals by name")
    scores: list[Json]
    capture_hint: Json | None = Field(description="How to have messages recorded, if none were")


class ShownSpan(BaseModel):
    span_id: str
    parent_span_id: str | None
    name: str
    type: str
    start: float
    duration: float
    status: Status
    error: str | None
    model: str | None
    tokens: dict[str, int | None] | None
    cost: float | None
    scope: str | None
    left_out: LeftOut = {}
    input: list[Json]
    output: list[Json]
    events: list[Json]
    links: list[Json]
    attributes: dict[str, Any]
    resource_attributes: dict[str, Any]


class TraceReading(Answer):
    trace: ShownTrace | None = None
    span: ShownSpan | None = None
    page: PartPage | None = None
    more: str | None = Field(None, description="How to read what is left out")


_MORE_OF_TRACE = (
    "Pass span_id to read a span, or part (such as failed_spans, spans or messages.3.content) to read a list or a "
    "truncated text in pages."
)
_MORE_OF_SPAN = "Pass part (such as input, input.0.content or attributes.NAME) with this span_id to read it in pages."


def get_trace(call: Call, wanted: TraceChoice) -> TraceReading:
    traces, caller = call.evaluations.traces, call.caller
    if wanted.offset and not wanted.part:
        raise Invalid("offset: Name the part to read too, such as spans.")
    if wanted.span_id:
        whole = call.withhold(reading.get_span(traces, caller, wanted.trace_id, wanted.span_id))
    else:
        whole = lists_of(call.withhold(reading.get_trace(traces, caller, wanted.trace_id, attributes=False)))
    if wanted.part:
        return TraceReading(page=read_part(call, whole, wanted.part, wanted.offset))
    if wanted.span_id:
        return TraceReading(span=ShownSpan(**outlined_span(call, whole)), more=_MORE_OF_SPAN)
    trace = ShownTrace(**outlined(call, whole), url=f"{call.base_url}/traces/{quote(whole['trace_id'], safe='')}")
    return TraceReading(trace=trace, more=_MORE_OF_TRACE)


OPERATIONS = [
    Operation(
        name="traces_search",
        title="Search traces",
        description="Find recorded runs of agents, newest first, by their text or by filters, which must all hold. "
        "Read one with traces_get.",
        arguments=TraceSearch,
        answer=FoundTraces,
        perform=search_traces,
        scopes=("traces:read",),
        read_only=True,
    ),
    Operation(
        name="traces_get",
        title="Read a trace",
        description="See what happened in one run: its messages, tool calls, failed spans, tokens and cost. A large "
        "trace comes as an outline. Then pass span_id for one span, or part for a list or a long text in pages.",
        arguments=TraceChoice,
        answer=TraceReading,
        perform=get_trace,
        scopes=("traces:read",),
        read_only=True,
        whole=(PAGE_TEXT,),
    ),
]
