from datetime import datetime
from typing import Any

from sqlalchemy import JSON, Index, PrimaryKeyConstraint
from sqlalchemy.orm import Mapped, mapped_column

from pilothouse.core.database import Base, new_id, now


class CodeSession(Base):
    __tablename__ = "pilothouse_code_sessions"
    __table_args__ = (Index("ix_pilothouse_code_sessions_recent", "sandbox_id", "created_at"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    sandbox_id: Mapped[str]
    runner: Mapped[str]
    model: Mapped[str | None]
    credential_mode: Mapped[str]
    prompt: Mapped[str]
    # "queued", "running", "succeeded", "failed" or "cancelled".
    status: Mapped[str] = mapped_column(default="queued")
    error_message: Mapped[str | None]
    # The coding agent's last words.
    result: Mapped[str | None]
    exit_status: Mapped[int | None]
    num_turns: Mapped[int | None]
    duration_ms: Mapped[float | None]
    total_cost_usd: Mapped[float | None]
    input_tokens: Mapped[int | None]
    output_tokens: Mapped[int | None]
    event_count: Mapped[int] = mapped_column(default=0)
    dropped_events: Mapped[int] = mapped_column(default=0)
    # All that the checkout had changed by the end, earlier sessions included. None if it never ran.
    diff: Mapped[str | None]
    diff_truncated: Mapped[bool] = mapped_column(default=False)
    diff_error: Mapped[str | None]
    actor_id: Mapped[str | None]
    started_by: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    started_at: Mapped[datetime | None]
    # Set once its process has gone and its diff is recorded, which is later than a cancel.
    finished_at: Mapped[datetime | None]

    @property
    def diff_pending(self) -> bool:
        return self.finished_at is None


class CodeEvent(Base):
    """A line that the coding agent printed, scrubbed."""

    __tablename__ = "pilothouse_code_events"
    __table_args__ = (PrimaryKeyConstraint("code_session_id", "number"),)

    code_session_id: Mapped[str]
    number: Mapped[int]
    body: Mapped[dict[str, Any]] = mapped_column(JSON)


class ClaudeLogin(Base):
    """A sandbox's latest sign-in. It holds the sandbox while `Sandbox.claude_login_user_id` is set."""

    __tablename__ = "pilothouse_claude_logins"

    sandbox_id: Mapped[str] = mapped_column(primary_key=True)
    user_id: Mapped[str]
    status: Mapped[str]
    error_message: Mapped[str | None]
    # For finishing the sign-in. It also tells one attempt from the next.
    expires_at: Mapped[datetime]
