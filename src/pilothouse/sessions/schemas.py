from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from pilothouse.runs.schemas import AgentName

Source = Literal["dashboard", "evaluation", "agent"]
SessionKind = Literal["context", "run", "scenario_result", "recording"]


class SessionRow(BaseModel):
    """It plays at /replay/KIND/ID, or a recording at /replay/ID."""

    id: str
    kind: SessionKind
    source: Source
    # A conversation that an agent's traces reported.
    reported: bool
    title: str
    preview: str | None
    agent: AgentName | None
    model: str | None
    outcome: Literal["passed", "failed"] | None
    message_count: int | None
    has_recording: bool
    started_at: datetime
    last_activity_at: datetime


class SessionList(BaseModel):
    sessions: list[SessionRow]
    has_more: bool
    next_before: str | None
    total: int
    # The count stopped at `total`.
    total_is_capped: bool
