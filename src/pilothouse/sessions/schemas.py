from datetime import UTC, datetime
from typing import Any, Literal

from pydantic import BaseModel, Field, field_validator

from pilothouse.core.text import Text
from pilothouse.runs.schemas import AgentName

Source = Literal["dashboard", "evaluation", "agent"]
SessionKind = Literal["context", "run", "scenario_result", "recording"]
Outcome = Literal["passed", "failed"]

MAX_PER_PAGE, MAX_TOTAL = 100, 10_000


class SessionQuery(BaseModel):
    """Every given filter must hold. A blank one is not given."""

    agent_id: Text | None = Field(None, max_length=200)
    user: Literal["me"] | None = Field(None, description="Its runs acted for you, or you made the recording")
    source: Source | None = None
    outcome: Outcome | None = None
    since: datetime | None = Field(
        None, alias="from", description="Last active at or after this ISO 8601 time or date; UTC unless it names a zone"
    )
    until: datetime | None = Field(None, alias="to", description="Last active before")
    minutes: int | None = Field(None, ge=1, le=10**8, description="Last active within this many minutes")
    before: str | None = Field(None, description="The `next_before` of the page before")
    per_page: int = Field(25, ge=1, description=f"Held to {MAX_PER_PAGE}")

    @field_validator("agent_id", "user", "source", "outcome", "minutes", "before", mode="before")
    @classmethod
    def _tidied(cls, given: Any) -> Any:
        return (given.strip().lower() or None) if isinstance(given, str) else given

    @field_validator("since", "until", mode="before")
    @classmethod
    def _moment(cls, given: Any) -> datetime | None:
        """Pydantic's own reading would take a bare year for seconds since 1970."""
        if not (text := str(given or "").strip().upper()):
            return None
        try:
            moment = datetime.fromisoformat(text)
            return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
        except (ValueError, OverflowError):
            raise ValueError("must be an ISO 8601 date or time, such as 2026-03-01 or 2026-03-01T09:30:00Z") from None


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
    outcome: Outcome | None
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
