"""Recordings of browsers, and their events."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

INSTANT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "pilothouse_recordings",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("agent_id", sa.Text),
        sa.Column("conversation_id", sa.Text),
        sa.Column("run_id", sa.Text),
        sa.Column("actor_id", sa.Text),
        sa.Column("token_digest", sa.Text),
        sa.Column("token_expires_at", INSTANT),
        sa.Column("event_count", sa.Integer, nullable=False),
        sa.Column("byte_size", sa.BigInteger, nullable=False),
        sa.Column("dropped_event_count", sa.Integer, nullable=False),
        sa.Column("first_ms", sa.BigInteger),
        sa.Column("last_ms", sa.BigInteger),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.Column("last_activity_at", INSTANT, nullable=False),
        sa.Column("completed_at", INSTANT),
        sa.ForeignKeyConstraint(["agent_id"], ["pilothouse_agents.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["conversation_id"], ["pilothouse_conversations.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["run_id"], ["pilothouse_runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        if_not_exists=True,
    )
    order = ["conversation_id", "tenant_id", "last_activity_at", "id"]
    for name, columns in {
        "conversation": order,
        "agent": ["agent_id", *order, "status", "actor_id"],
        "actor": ["actor_id", *order, "status", "agent_id"],
        "status": ["status", *order, "agent_id", "actor_id"],
    }.items():
        op.create_index(f"ix_pilothouse_recordings_{name}", "pilothouse_recordings", columns, if_not_exists=True)
    op.create_index(
        "ix_pilothouse_recordings_recent",
        "pilothouse_recordings",
        ["tenant_id", "last_activity_at"],
        if_not_exists=True,
    )
    op.create_index("ix_pilothouse_recordings_run_id", "pilothouse_recordings", ["run_id"], if_not_exists=True)
    op.create_table(
        "pilothouse_recording_events",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), nullable=False),
        sa.Column("recording_id", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("first_ms", sa.BigInteger, nullable=False),
        sa.Column("last_ms", sa.BigInteger, nullable=False),
        sa.Column("event_count", sa.Integer, nullable=False),
        sa.Column("byte_size", sa.Integer, nullable=False),
        sa.Column("payload", sa.LargeBinary),
        sa.Column("blob_key", sa.Text),
        sa.ForeignKeyConstraint(["recording_id"], ["pilothouse_recordings.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
        if_not_exists=True,
    )
    op.create_index(
        "ix_pilothouse_recording_events_order",
        "pilothouse_recording_events",
        ["recording_id", "kind", "first_ms", "id"],
        if_not_exists=True,
    )
