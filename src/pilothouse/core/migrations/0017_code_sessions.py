"""Code sessions, their events, and sandboxes' Claude logins."""

import sqlalchemy as sa
from alembic import op

revision = "0017"
down_revision = "0016"

INSTANT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "pilothouse_code_sessions",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("sandbox_id", sa.Text, nullable=False),
        sa.Column("runner", sa.Text, nullable=False),
        sa.Column("model", sa.Text),
        sa.Column("credential_mode", sa.Text, nullable=False),
        sa.Column("prompt", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("error_message", sa.Text),
        sa.Column("result", sa.Text),
        sa.Column("exit_status", sa.Integer),
        sa.Column("num_turns", sa.Integer),
        sa.Column("duration_ms", sa.Double),
        sa.Column("total_cost_usd", sa.Double),
        sa.Column("input_tokens", sa.Integer),
        sa.Column("output_tokens", sa.Integer),
        sa.Column("event_count", sa.Integer, nullable=False),
        sa.Column("dropped_events", sa.Integer, nullable=False),
        sa.Column("diff", sa.Text),
        sa.Column("diff_truncated", sa.Boolean, nullable=False),
        sa.Column("diff_error", sa.Text),
        sa.Column("actor_id", sa.Text),
        sa.Column("started_by", sa.Text),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.Column("started_at", INSTANT),
        sa.Column("finished_at", INSTANT),
        sa.PrimaryKeyConstraint("id"),
        if_not_exists=True,
    )
    op.create_index(
        "ix_pilothouse_code_sessions_recent",
        "pilothouse_code_sessions",
        ["sandbox_id", "created_at"],
        if_not_exists=True,
    )
    op.create_table(
        "pilothouse_code_events",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("code_session_id", sa.Text, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("body", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("code_session_id", "number"),
        if_not_exists=True,
    )
    op.create_table(
        "pilothouse_claude_logins",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("sandbox_id", sa.Text, nullable=False),
        sa.Column("user_id", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("error_message", sa.Text),
        sa.Column("expires_at", INSTANT, nullable=False),
        sa.PrimaryKeyConstraint("sandbox_id"),
        if_not_exists=True,
    )
