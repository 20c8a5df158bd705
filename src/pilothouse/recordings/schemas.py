from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

Kind = Literal["rrweb", "console", "marker", "action", "human_input"]
Milliseconds = Annotated[float, Field(strict=True, allow_inf_nan=False, description="By the sender's clock.")]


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


class PostedEvent(BaseModel):
    kind: Literal["rrweb", "console", "marker"]
    timestamp: Milliseconds
    data: Any


class Batch(BaseModel):
    sent_at: Milliseconds
    recording_events: list[PostedEvent]


class BatchReply(BaseModel):
    stored: int


class NewIngestToken(BaseModel):
    expires_in: int = Field(2 * 3600, ge=1, le=24 * 3600, description="In seconds.")


class IngestToken(BaseModel):
    token: str
    expires_at: datetime
