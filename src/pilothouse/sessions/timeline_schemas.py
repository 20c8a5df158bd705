from typing import Any, Literal

from pydantic import BaseModel

from pilothouse.recordings.schemas import RecordingRow
from pilothouse.runs.schemas import AgentName
from pilothouse.sessions.schemas import SessionKind


class Entry(BaseModel):
    id: str
    # ISO 8601, with milliseconds.
    start: str
    duration_ms: float | None
    trace_id: str | None
    span_id: str | None
    label: str
    error: str | None


class MessageEntry(Entry):
    role: str
    content: str


class LlmEntry(Entry):
    model: str | None
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None


class ToolEntry(Entry):
    name: str
    arguments: Any
    result: Any


class BrowserEntry(Entry):
    # `person` is a stretch in which a person had the browser.
    kind: Literal["action", "console", "marker", "person"]
    recording_id: str
    data: Any


class Lanes(BaseModel):
    message: list[MessageEntry]
    llm: list[LlmEntry]
    tool: list[ToolEntry]
    browser: list[BrowserEntry]


class ScenarioOfSession(BaseModel):
    evaluation_id: str
    run_id: str
    scenario_key: str
    label: str
    status: str
    fault: str | None


class TimelineSession(BaseModel):
    kind: SessionKind
    id: str
    title: str
    agent: AgentName | None
    run_ids: list[str]
    context_ids: list[str]
    trace_ids: list[str]
    scenario: ScenarioOfSession | None
    is_under_way: bool
    truncated: bool


class Timeline(BaseModel):
    session: TimelineSession
    lanes: Lanes
    recordings: list[RecordingRow]
    # The stretches in which a recorded page changed, in milliseconds since 1970.
    activity: list[tuple[int, int]]
