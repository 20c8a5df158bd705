"""Runs, their conversations and their requests for input."""

from functools import partial

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

INSTANT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "pilothouse_conversations",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("agent_id", sa.Text, nullable=False),
        sa.Column("action_name", sa.Text, nullable=False),
        sa.Column("is_default", sa.Boolean, nullable=False),
        sa.Column("replay_of", sa.Text),
        sa.Column("message_count", sa.Integer, nullable=False),
        sa.Column("generation_count", sa.Integer, nullable=False),
        sa.Column("input_tokens", sa.BigInteger, nullable=False),
        sa.Column("output_tokens", sa.BigInteger, nullable=False),
        sa.Column("model", sa.Text),
        sa.Column("input_preview", sa.Text),
        sa.Column("output_preview", sa.Text),
        sa.Column("actor_id", sa.Text),
        sa.Column("has_failed", sa.Boolean, nullable=False),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.Column("last_activity_at", INSTANT, nullable=False),
        sa.ForeignKeyConstraint(["agent_id"], ["pilothouse_agents.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        if_not_exists=True,
    )
    order = ["tenant_id", "replay_of", "last_activity_at", "id"]
    index = partial(op.create_index, table_name="pilothouse_conversations", if_not_exists=True)
    index("ix_pilothouse_conversations_recent", columns=order)
    index("ix_pilothouse_conversations_agent", columns=["agent_id", *order, "has_failed", "actor_id"])
    index("ix_pilothouse_conversations_actor", columns=["actor_id", *order, "has_failed", "agent_id"])
    index(
        "ix_pilothouse_conversations_failed",
        columns=["has_failed", *order],
        sqlite_where=sa.text("has_failed = 1"),
        postgresql_where=sa.text("has_failed"),
    )
    op.create_table(
        "pilothouse_messages",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), nullable=False),
        sa.Column("conversation_id", sa.Text, nullable=False),
        sa.Column("run_id", sa.Text),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("content", sa.Text, nullable=False),
        sa.Column("attachments", sa.JSON),
        sa.Column("tool_calls", sa.JSON),
        sa.Column("tool_name", sa.Text),
        sa.Column("tool_call_id", sa.Text),
        sa.Column("tool_arguments", sa.JSON),
        sa.Column("tool_result", sa.JSON),
        sa.Column("tool_error", sa.Text),
        sa.Column("duration_ms", sa.Double),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.ForeignKeyConstraint(["conversation_id"], ["pilothouse_conversations.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
        if_not_exists=True,
    )
    op.create_index(
        "ix_pilothouse_messages_conversation", "pilothouse_messages", ["conversation_id", "id"], if_not_exists=True
    )
    op.create_index("ix_pilothouse_messages_run_id", "pilothouse_messages", ["run_id"], if_not_exists=True)
    op.create_table(
        "pilothouse_runs",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("agent_id", sa.Text, nullable=False),
        sa.Column("agent_version", sa.Integer, nullable=False),
        sa.Column("conversation_id", sa.Text, nullable=False),
        sa.Column("trace_id", sa.Text, nullable=False),
        sa.Column("parent_run_id", sa.Text),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("action_name", sa.Text, nullable=False),
        sa.Column("provider", sa.Text, nullable=False),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("actor_id", sa.Text),
        sa.Column("actor_name", sa.Text),
        sa.Column("worker", sa.Text),
        sa.Column("due_at", INSTANT),
        sa.Column("starts", sa.Integer, nullable=False),
        sa.Column("needs", sa.JSON, nullable=False),
        sa.Column("session_id", sa.Text),
        sa.Column("intervention", sa.Text),
        sa.Column("handovers", sa.Integer, nullable=False),
        sa.Column("holder", sa.Text),
        sa.Column("held_until", INSTANT),
        sa.Column("input_tokens", sa.BigInteger, nullable=False),
        sa.Column("output_tokens", sa.BigInteger, nullable=False),
        sa.Column("cost", sa.Double),
        sa.Column("duration_ms", sa.Double),
        sa.Column("error_message", sa.Text),
        sa.Column("error_code", sa.Text),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.Column("started_at", INSTANT),
        sa.Column("completed_at", INSTANT),
        sa.Column("instructions", sa.Text, nullable=False),
        sa.Column("input_prompt", sa.Text, nullable=False),
        sa.Column("input_params", sa.JSON, nullable=False),
        sa.Column("attachments", sa.JSON, nullable=False),
        sa.Column("output", sa.Text),
        sa.Column("draft", sa.Text),
        sa.Column("logs", sa.JSON, nullable=False),
        sa.Column("generations", sa.JSON, nullable=False),
        sa.ForeignKeyConstraint(["agent_id"], ["pilothouse_agents.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["conversation_id"], ["pilothouse_conversations.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        if_not_exists=True,
    )
    op.create_index("ix_pilothouse_runs_agent", "pilothouse_runs", ["agent_id", "created_at"], if_not_exists=True)
    op.create_index(
        "ix_pilothouse_runs_conversation", "pilothouse_runs", ["conversation_id", "created_at"], if_not_exists=True
    )
    op.create_index("ix_pilothouse_runs_due_at", "pilothouse_runs", ["due_at"], if_not_exists=True)
    op.create_index("ix_pilothouse_runs_parent_run_id", "pilothouse_runs", ["parent_run_id"], if_not_exists=True)
    op.create_index("ix_pilothouse_runs_recent", "pilothouse_runs", ["tenant_id", "created_at"], if_not_exists=True)
    op.create_index("ix_pilothouse_runs_trace_id", "pilothouse_runs", ["trace_id"], if_not_exists=True)
    op.create_table(
        "pilothouse_run_steps",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("run_id", sa.Text, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("sealed", sa.LargeBinary, nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["pilothouse_runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "number"),
        if_not_exists=True,
    )
    op.create_table(
        "pilothouse_input_requests",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("run_id", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("pause", sa.Integer, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("prompt", sa.Text, nullable=False),
        sa.Column("options", sa.JSON),
        sa.Column("tool_name", sa.Text, nullable=False),
        sa.Column("tool_call_id", sa.Text, nullable=False),
        sa.Column("arguments", sa.JSON),
        sa.Column("requested_by_id", sa.Text),
        sa.Column("sealed_answer", sa.LargeBinary),
        sa.Column("settled_by", sa.Text),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.Column("expires_at", INSTANT),
        sa.Column("settled_at", INSTANT),
        sa.ForeignKeyConstraint(["run_id"], ["pilothouse_runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        if_not_exists=True,
    )
    op.create_index(
        "ix_pilothouse_input_requests_expiry", "pilothouse_input_requests", ["status", "expires_at"], if_not_exists=True
    )
    op.create_index("ix_pilothouse_input_requests_run_id", "pilothouse_input_requests", ["run_id"], if_not_exists=True)
    op.create_index(
        "ix_pilothouse_input_requests_status",
        "pilothouse_input_requests",
        ["tenant_id", "status", "created_at"],
        if_not_exists=True,
    )
