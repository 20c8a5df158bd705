from datetime import datetime
from typing import Any

from sqlalchemy import JSON, BigInteger, Double, ForeignKey, Index, Integer, PrimaryKeyConstraint, text
from sqlalchemy.orm import Mapped, mapped_column

from pilothouse.agents.models import Agent
from pilothouse.core.database import Base, new_id, now

UNFINISHED = ("pending", "running", "awaiting_input")
JSON_OR_NULL = JSON(none_as_null=True)
# In place of a conversation's actor.
NOBODY, SEVERAL = "", "\x1f"
_IN_LIST_ORDER = ("tenant_id", "replay_of", "last_activity_at", "id")


class Conversation(Base):
    __tablename__ = "pilothouse_conversations"
    __table_args__ = (
        Index("ix_pilothouse_conversations_recent", *_IN_LIST_ORDER),
        # These hold the other filters too, so that a count reads no rows.
        Index("ix_pilothouse_conversations_agent", "agent_id", *_IN_LIST_ORDER, "has_failed", "actor_id"),
        Index("ix_pilothouse_conversations_actor", "actor_id", *_IN_LIST_ORDER, "has_failed", "agent_id"),
        Index(
            "ix_pilothouse_conversations_failed",
            "has_failed",
            *_IN_LIST_ORDER,
            sqlite_where=text("has_failed = 1"),
            postgresql_where=text("has_failed"),
        ),
    )

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    agent_id: Mapped[str] = mapped_column(ForeignKey(Agent.id, ondelete="CASCADE"))
    action_name: Mapped[str]
    # It collects the runs of its action that name no conversation.
    is_default: Mapped[bool] = mapped_column(default=False)
    # The evaluation run that it is a replay of. No list shows such a conversation, and nobody can add to it.
    replay_of: Mapped[str | None]
    # What lists show, kept up as messages are written.
    message_count: Mapped[int] = mapped_column(default=0)
    generation_count: Mapped[int] = mapped_column(default=0)
    input_tokens: Mapped[int] = mapped_column(BigInteger, default=0)
    output_tokens: Mapped[int] = mapped_column(BigInteger, default=0)
    model: Mapped[str | None]
    input_preview: Mapped[str | None]
    output_preview: Mapped[str | None]
    # Whom all its runs acted for, or NOBODY, or SEVERAL. Null before its first run.
    actor_id: Mapped[str | None]
    has_failed: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime] = mapped_column(default=now)
    last_activity_at: Mapped[datetime] = mapped_column(default=now)


class Message(Base):
    """Its id gives the order."""

    __tablename__ = "pilothouse_messages"
    __table_args__ = (
        Index("ix_pilothouse_messages_conversation", "conversation_id", "id"),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[int] = mapped_column(BigInteger().with_variant(Integer, "sqlite"), primary_key=True)
    conversation_id: Mapped[str] = mapped_column(ForeignKey(Conversation.id, ondelete="CASCADE"))
    # Null for a turn that a person seeded.
    run_id: Mapped[str | None] = mapped_column(index=True)
    role: Mapped[str]
    content: Mapped[str]
    attachments: Mapped[list[dict[str, Any]] | None] = mapped_column(JSON_OR_NULL)
    tool_calls: Mapped[list[dict[str, Any]] | None] = mapped_column(JSON_OR_NULL)
    tool_name: Mapped[str | None]
    tool_call_id: Mapped[str | None]
    tool_arguments: Mapped[Any] = mapped_column(JSON_OR_NULL, nullable=True)
    tool_result: Mapped[Any] = mapped_column(JSON_OR_NULL, nullable=True)
    tool_error: Mapped[str | None]
    duration_ms: Mapped[float | None] = mapped_column(Double)
    created_at: Mapped[datetime] = mapped_column(default=now)


class Run(Base):
    __tablename__ = "pilothouse_runs"
    __table_args__ = (
        Index("ix_pilothouse_runs_recent", "tenant_id", "created_at"),
        Index("ix_pilothouse_runs_agent", "agent_id", "created_at"),
        Index("ix_pilothouse_runs_conversation", "conversation_id", "created_at"),
    )

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    agent_id: Mapped[str] = mapped_column(ForeignKey(Agent.id, ondelete="CASCADE"))
    agent_version: Mapped[int]
    conversation_id: Mapped[str] = mapped_column(ForeignKey(Conversation.id, ondelete="CASCADE"))
    # In hex, as the trace store has it. The API shows it as a UUID.
    trace_id: Mapped[str] = mapped_column(index=True)
    parent_run_id: Mapped[str | None] = mapped_column(index=True)
    status: Mapped[str]
    source: Mapped[str]
    action_name: Mapped[str]
    provider: Mapped[str]
    model: Mapped[str]
    actor_id: Mapped[str | None]
    actor_name: Mapped[str | None]
    # While a process works on the run, `due_at` is the end of its lease. It is null while the run waits or is over.
    worker: Mapped[str | None]
    due_at: Mapped[datetime | None] = mapped_column(index=True)
    # How often a process has taken it since it last made progress.
    starts: Mapped[int] = mapped_column(default=0)
    # The host's tools and agents that a process must have to take it.
    needs: Mapped[list[str]] = mapped_column(JSON)
    # The sandbox that was chosen for this run alone.
    sandbox_id: Mapped[str | None]
    # Its browser, and a person's hold on it: "requested", "paused" or "resuming". A paused run has no worker.
    session_id: Mapped[str | None]
    intervention: Mapped[str | None]
    handovers: Mapped[int] = mapped_column(default=0)
    holder: Mapped[str | None]
    held_until: Mapped[datetime | None]
    input_tokens: Mapped[int] = mapped_column(BigInteger, default=0)
    output_tokens: Mapped[int] = mapped_column(BigInteger, default=0)
    cost: Mapped[float | None] = mapped_column(Double)
    # Less the waits for a person.
    duration_ms: Mapped[float | None] = mapped_column(Double)
    error_message: Mapped[str | None]
    error_code: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    started_at: Mapped[datetime | None]
    completed_at: Mapped[datetime | None]
    instructions: Mapped[str]
    input_prompt: Mapped[str]
    input_params: Mapped[dict[str, Any]] = mapped_column(JSON)
    attachments: Mapped[list[dict[str, Any]]] = mapped_column(JSON)
    output: Mapped[str | None]
    # The reply as far as it has streamed, for pages that another process serves.
    draft: Mapped[str | None]
    logs: Mapped[list[dict[str, Any]]] = mapped_column(JSON, default=list)
    generations: Mapped[list[dict[str, Any]]] = mapped_column(JSON, default=list)


class Step(Base):
    """An entry of the journal from which an unfinished run goes on. It is encrypted, and deleted as the run ends."""

    __tablename__ = "pilothouse_run_steps"
    __table_args__ = (PrimaryKeyConstraint("run_id", "number"),)

    run_id: Mapped[str] = mapped_column(ForeignKey(Run.id, ondelete="CASCADE"))
    number: Mapped[int]
    sealed: Mapped[bytes]


class InputRequest(Base):
    __tablename__ = "pilothouse_input_requests"
    __table_args__ = (
        Index("ix_pilothouse_input_requests_status", "tenant_id", "status", "created_at"),
        Index("ix_pilothouse_input_requests_expiry", "status", "expires_at"),
    )

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    run_id: Mapped[str] = mapped_column(ForeignKey(Run.id, ondelete="CASCADE"), index=True)
    status: Mapped[str]
    # The requests of one pause share it.
    pause: Mapped[int]
    kind: Mapped[str]
    prompt: Mapped[str]
    options: Mapped[list[str] | None] = mapped_column(JSON_OR_NULL)
    tool_name: Mapped[str]
    tool_call_id: Mapped[str]
    arguments: Mapped[Any] = mapped_column(JSON_OR_NULL, nullable=True)
    requested_by_id: Mapped[str | None]
    # A secret answer is in the vault instead, until its run ends.
    sealed_answer: Mapped[bytes | None]
    settled_by: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    expires_at: Mapped[datetime | None]
    settled_at: Mapped[datetime | None]
