from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Kind = Literal["rrweb", "console", "marker", "action", "human_input"]


class RecordingRow(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    source: Literal["dashboard", "agent"]
    status: Literal["recording", "completed", "failed"]
    agent_context_id: str | None
    run_id: str | None
    event_count: int
    dropped_event_count: int
    # Of its events, in milliseconds since 1970.
    first_ms: int | None
    last_ms: int | None
    created_at: datetime


class RecordingReply(BaseModel):
    recording: RecordingRow


class NewRecording(BaseModel):
    agent_context_id: str | None = None


class RecordedEvent(BaseModel):
    kind: Kind
    # In milliseconds of the server's clock. An rrweb event's own timestamp is to be replaced with it.
    timestamp: int
    data: Any


class EventsRow(BaseModel):
    id: int
    kind: Kind
    first_ms: int
    last_ms: int
    event_count: int
    events: list[RecordedEvent]
    # Its payload could not be read, so it has no events.
    damaged: bool


class EventPage(BaseModel):
    events: list[EventsRow]
    has_more: bool
    next_after: str | None
