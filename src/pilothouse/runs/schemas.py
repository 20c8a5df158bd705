"""What the routes of runs and of input requests take and answer."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from pilothouse.core.text import Text

RunStatus = Literal["pending", "running", "awaiting_input", "complete", "failed", "cancelled"]
Intervention = Literal["requested", "paused", "resuming"]
RequestKind = Literal["text", "choice", "confirm", "secret", "checkpoint"]
RequestStatus = Literal["pending", "answered", "declined", "expired", "cancelled"]
Name = Annotated[Text, Field(max_length=200)]


class RunParams(BaseModel):
    provider_override: Name | None = None
    model_override: Name | None = None
    context_id: Name | None = None


class NewRun(BaseModel):
    """As a multipart form it also takes files named `attachments[]`, and `params` as JSON."""

    prompt: Annotated[Text, Field(max_length=1_000_000)] = ""
    action_name: Name | None = None
    context_id: Name | None = Field(None, description="The conversation whose turns the model gets before this one")
    sandbox_id: Name | None = Field(None, description="A ready sandbox, whose tools this run alone gets")
    params: RunParams = RunParams()


class Attachment(BaseModel):
    id: str
    filename: str
    content_type: str
    byte_size: int
    kind: Literal["image", "document", "text", "file"]
    url: str = Field(description="Relative to the mount")


class RequestedCall(BaseModel):
    id: str
    name: str
    arguments: Any


class ConversationMessage(BaseModel):
    """An assistant's message lists its `tool_calls`, and each result is a later message of role `tool`."""

    id: int | str
    run_id: str | None
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    content_checksum: str
    attachments: list[Attachment]
    tool_calls: list[RequestedCall]
    tool_name: str | None
    tool_call_id: str | None
    tool_arguments: Any
    tool_result: Any
    tool_error: str | None
    declined: bool = Field(False, description="The error is only that a person said no, or took the browser first")
    duration_ms: float | None
    created_at: datetime


class GenerationTokens(BaseModel):
    input: int
    output: int
    total: int
    cached: int
    cache_write: int
    thinking: int


class Generation(BaseModel):
    """One answered model call."""

    id: str = Field(description="Its span's id")
    model: str | None
    provider: str | None
    finish_reason: str | None
    tokens: GenerationTokens
    cache_hit: bool
    thinking: bool
    duration_seconds: float
    trace_id: str
    created_at: datetime


class Activity(BaseModel):
    """A `started` entry stays open until another with the same `eid` comes."""

    at: datetime
    eid: str
    kind: Literal["llm", "tool", "agent", "person", "browser"]
    label: str
    status: Literal["started", "done", "error", "waiting"]
    detail: str | None
    duration_ms: float | None


class AgentName(BaseModel):
    id: str
    name: str
    slug: str


class Actor(BaseModel):
    id: str | None
    name: str | None


class InputRequestRow(BaseModel):
    id: str
    status: RequestStatus
    kind: RequestKind
    prompt: str
    options: list[str] | None
    tool_name: str
    tool_call_id: str
    arguments: Any = Field(description="Of the call that a confirm request is about")
    agent: AgentName
    run_id: str
    context_id: str
    actor: Actor | None = Field(description="Whom the run acts for")
    settled_by: str | None
    created_at: datetime
    expires_at: datetime | None
    settled_at: datetime | None


class RunSummary(BaseModel):
    id: str
    status: RunStatus
    agent_id: str
    agent_version: int
    trace_id: str
    input_preview: str
    output_preview: str | None
    duration_ms: float | None
    tokens: int
    cost: float | None
    provider: str
    model: str
    action_name: str
    instructions_digest: str
    instructions_codename: str
    instructions_preview: str
    attachments: list[Attachment]
    context_id: str
    created_at: datetime
    error: str | None
    error_code: str | None = Field(description="Such as `missing_credentials`, `rate_limited` or `turn_limit`")
    sandbox_id: str | None = Field(description="The sandbox that it ran against")
    session_id: str | None = Field(description="Of its browser")
    intervention: Intervention | None = Field(description="A person's take-over")
    waiting_for: str | None = Field(description="Set while no process has what the run needs")


class OutputMetadata(BaseModel):
    provider: str
    model: str
    action: str
    instructions: str
    requested_provider: str
    trace_id: str
    context_id: str
    tool_calls: list[str]


class RunDetail(RunSummary):
    input_prompt: str
    input_params: dict[str, Any]
    output: str | None
    output_metadata: OutputMetadata
    input_tokens: int
    output_tokens: int
    total_tokens: int
    error_message: str | None
    logs: list[Activity]
    input_requests: list[InputRequestRow] = Field(description="The pending ones")
    actor: Actor | None
    started_at: datetime | None
    completed_at: datetime | None


class RunQuery(BaseModel):
    agent_id: Name | None = None
    context_id: Name | None = None
    trace_id: Name | None = None
    status: RunStatus | None = None
    page: int = Field(1, ge=1, le=1_000_000)
    per_page: int = Field(20, ge=1, description="Held to 200")


class PageMeta(BaseModel):
    page: int
    per_page: int
    total: int


class RunList(BaseModel):
    runs: list[RunSummary]
    meta: PageMeta


class RunReply(BaseModel):
    run: RunSummary


class RunResult(BaseModel):
    run: RunDetail
    output: str | None


class RunPage(BaseModel):
    run: RunDetail
    messages: list[ConversationMessage] = Field(description="The run's own")
    agent: AgentName
    input_requests: list[InputRequestRow]


class InputRequestQuery(BaseModel):
    status: RequestStatus | Literal["all"] = "pending"
    agent_id: Name | None = None
    run_id: Name | None = None
    id: Name | None = None
    page: int = Field(1, ge=1, le=1_000_000)
    per_page: int = Field(100, ge=1, description="Held to 500")


class InputRequestList(BaseModel):
    input_requests: list[InputRequestRow]
    meta: PageMeta


class Answer(BaseModel):
    # No answer approves, so a refusal under another name must not pass for none.
    model_config = ConfigDict(extra="forbid")

    answer: Any = Field(None, description="Text; for a confirm request true, false or nothing, which approves")


class AnswerWarnings(BaseModel):
    warnings: list[str]


class InputRequestReply(BaseModel):
    input_request: InputRequestRow
    run: RunSummary
    warnings: list[str] = Field([], description="Of an answer that became a project's secret")
