"""What the trace routes take and answer."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from pilothouse.llm.prices import CostSource
from pilothouse.telemetry.facts import Source
from pilothouse.telemetry.failure import ErrorClass

Status = Literal["ok", "error"]
Text = Annotated[str, StringConstraints(max_length=2000, pattern=r"^[^\x00]*$")]
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\x00]*$")]
Rate = Annotated[float, Field(ge=0, le=1e6, description="US dollars for a million tokens")]


class TraceFilter(BaseModel):
    """Every given filter must hold. `attr.KEY=value` and `score.NAME=value` are read from the query string too."""

    model_config = ConfigDict(extra="allow")

    q: Annotated[str, Field(max_length=2000)] | None = Field(None, description="Words, prefixes* and quoted phrases")
    trace_id: list[Text] = Field([], max_length=1000)
    agent: Text | None = Field(None, description="A run with no named agent goes by its service's name")
    action: Text | None = None
    status: Status | None = None
    error_class: ErrorClass | None = None
    model: Text | None = Field(None, description="The model of any of the trace's calls")
    tool: Text | None = None
    failed_tool: Text | None = Field(None, description="A tool that failed, even if the run went on")
    service: Text | None = None
    environment: Text | None = None
    release: Text | None = None
    source: Text | None = Field(None, description="One source, or several with commas between them")
    user: Text | None = None
    conversation: Text | None = None
    runs_only: bool = Field(False, description="Leave out traces with no agent, model or tool span, as metrics do")
    with_tools: bool = Field(False, description="Only traces that called a tool")
    min_duration_ms: float | None = Field(None, ge=0, le=1e12)
    max_duration_ms: float | None = Field(None, ge=0, le=1e12)
    min_tokens: int | None = Field(None, ge=0, le=10**15)
    max_tokens: int | None = Field(None, ge=0, le=10**15)
    feedback: int | None = Field(None, ge=0, le=1, description="The newest thumb: 1 is up, 0 is down")
    noted: bool = Field(False, description="Only traces that have a score with a comment")
    minutes: int | None = Field(None, ge=1, le=10**8, description="Began within this many minutes")
    since: datetime | None = Field(None, description="Began at or after; UTC unless it names a zone")
    until: datetime | None = Field(None, description="Began before")


class TraceQuery(TraceFilter):
    per_page: int = Field(50, ge=1, description="Held to 500")
    before: Text | None = Field(None, description="The `next_before` of the page before")


class ArrivalQuery(BaseModel):
    after: int | None = Field(None, ge=0, lt=2**63, description="The `last` of the call before. Left out: from now on")
    agent: Text | None = None
    action: Text | None = None
    status: Status | None = None
    model: Text | None = None
    service: Text | None = None
    environment: Text | None = None
    source: Text | None = None


class ExportQuery(TraceFilter):
    format: Literal["jsonl", "otlp", "parquet"] = "jsonl"


class DeleteQuery(TraceFilter):
    all: bool = Field(False, description="Needed to delete with no filter")


class Tokens(BaseModel):
    """`input` includes `cached_input` and `cache_write`; `output` includes `reasoning`. Null means not sent."""

    input: int | None
    cached_input: int | None
    cache_write: int | None
    output: int | None
    reasoning: int | None


class TraceRow(BaseModel):
    trace_id: str
    name: str = Field(description="The root span's name")
    timestamp: datetime = Field(description="When it began")
    status: Status
    error_class: ErrorClass | None
    error: str | None
    complete: bool = Field(description="False until its root span has arrived")
    agent: str | None
    action: str | None
    model: str | None
    provider: str | None
    service: str | None
    environment: str | None
    release: str | None
    source: Source
    user: str | None
    conversation: str | None
    duration_ms: float
    waiting_ms: float
    span_count: int
    llm_calls: int
    tool_call_count: int
    tool_errors: int
    tokens: Tokens
    cost: float | None
    cost_estimated: bool = Field(description="Some of the cost was worked out from rates, not reported")
    unpriced_calls: int
    input_preview: str | None
    output_preview: str | None
    feedback: float | None = Field(description="The newest thumb")
    note: str | None = Field(description="The newest comment")


class TracePage(BaseModel):
    traces: list[TraceRow]
    next_before: str | None


class ArrivalPage(BaseModel):
    traces: list[TraceRow]
    last: int = Field(description="Send it as `after` next time")
    more: bool = Field(description="Others have arrived already")


class Part(BaseModel):
    """What a message holds besides text. Only the fields of its type are present."""

    type: Literal["tool_call", "tool_result", "reasoning", "image", "file", "other"]
    id: str | None = Field(None, description="The tool call's id, on the call and on its result")
    name: str | None = None
    arguments: Any = None
    error: str | None = None
    content: str | None = None
    url: str | None = None


class Message(BaseModel):
    """A tool's result is a message of role `tool`: its text is `content`, and a `tool_result` part names the call."""

    role: Literal["system", "user", "assistant", "tool"]
    content: str
    parts: list[Part]
    span_id: str | None = Field(description="The span in which this turn first appeared")


class ToolCall(BaseModel):
    id: str | None
    name: str
    arguments: Any
    result: Any
    error: str | None
    span_id: str | None = Field(description="Null for a call seen only in messages")
    duration_ms: float | None


class CostLine(BaseModel):
    part: Literal["input", "cached_input", "cache_write", "output"]
    tokens: int
    rate: float = Field(description="US dollars for a million tokens")


class SpanEvent(BaseModel):
    name: str
    start: float = Field(description="Milliseconds after the trace began")
    attributes: dict[str, Any]


class SpanRow(BaseModel):
    """Rows come in tree order: each span before its children, siblings by start."""

    span_id: str
    parent_span_id: str | None
    name: str
    type: str = Field(description="agent, llm, embedding, tool, root or step; native spans keep their own")
    start: float = Field(description="Milliseconds after the trace began")
    duration: float
    nested: int = Field(description="Depth in the tree")
    status: Status
    error: str | None
    model: str | None
    tokens: Tokens | None = Field(description="Only on the span that a model call is counted on")
    cost: float | None
    cost_source: CostSource | None
    cost_lines: list[CostLine] = Field(description="The working of a cost that came from rates")
    attributes: dict[str, Any] | None = None
    events: list[SpanEvent] | None = None


class SpanDetail(SpanRow):
    scope: str | None = Field(description="The library that made the span")
    resource_attributes: dict[str, Any]
    links: list[dict[str, Any]]
    input: list[Message]
    output: list[Message]


class NewScore(BaseModel):
    name: Name
    value: float | None = Field(None, allow_inf_nan=False)
    comment: Annotated[str, Field(max_length=10_000)] | None = None
    span_id: Name | None = None

    @model_validator(mode="after")
    def _says_something(self) -> "NewScore":
        if self.name == "feedback" and self.value not in (0, 1):
            raise ValueError("a thumb (name 'feedback') has the value 1 or 0")
        if self.value is None and not self.comment:
            raise ValueError("give a value, a comment or both")
        return self


class Score(BaseModel):
    id: str
    trace_id: str
    name: str
    value: float | None
    comment: str | None
    span_id: str | None
    author: str | None
    created_at: datetime


class CaptureHint(BaseModel):
    """How to make the sending library include messages."""

    library: str
    switch: str = Field(description="A setting or a line of code, to copy")
    note: str


class TraceDetail(TraceRow):
    messages: list[Message]
    tool_calls: list[ToolCall]
    spans: list[SpanRow]
    scores: list[Score]
    unpriced_models: list[str]
    capture_hint: CaptureHint | None = Field(description="Set when there are model calls but no messages")
    resource_attributes: dict[str, Any]
    sdk_info: dict[str, Any]


class TraceReply(BaseModel):
    trace: TraceDetail


class SpanReply(BaseModel):
    span: SpanDetail


class ScoreReply(BaseModel):
    score: Score


class Facets(BaseModel):
    agents: list[str]
    models: list[str]
    tools: list[str]
    services: list[str]
    environments: list[str]
    releases: list[str]
    sources: list[str]


class Deletion(BaseModel):
    deleted: int
    more: bool


class Refusal(BaseModel):
    at: datetime
    path: str
    status: int
    reason: str


class IngestStatus(BaseModel):
    has_traces: bool
    last_refusal: Refusal | None


class NewPrice(BaseModel):
    model: Name = Field(description="Also covers the model's dated names, such as MODEL-2025-08-07")
    input: Rate
    output: Rate
    cached_input: Rate | None = Field(None, description="The input rate when left out")
    cache_write: Rate | None = Field(None, description="The input rate when left out")


class Price(NewPrice):
    id: int


class ModelRate(BaseModel):
    """A model seen in traces, with the rates that apply when a span reports no cost."""

    model: str
    provider: str | None
    source: CostSource
    input: float | None
    output: float | None
    cached_input: float | None
    cache_write: float | None


class PriceList(BaseModel):
    prices: list[Price]
    models: list[ModelRate]


class PriceReply(BaseModel):
    price: Price
