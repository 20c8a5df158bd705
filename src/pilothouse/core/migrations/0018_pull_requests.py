"""Branches and pull requests published from sandboxes."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"

INSTANT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "pilothouse_pull_requests",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("sandbox_id", sa.Text, nullable=False),
        sa.Column("code_session_id", sa.Text),
        sa.Column("repository", sa.Text, nullable=False),
        sa.Column("repository_url", sa.Text, nullable=False),
        sa.Column("branch", sa.Text, nullable=False),
        sa.Column("base_branch", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("operation", sa.Text, nullable=False),
        sa.Column("attempt", sa.Text, nullable=False),
        sa.Column("request", sa.JSON, nullable=False),
        sa.Column("sealed_publisher", sa.LargeBinary),
        sa.Column("actor_id", sa.Text),
        sa.Column("error_code", sa.Text),
        sa.Column("error_message", sa.Text),
        sa.Column("head_commit", sa.Text),
        sa.Column("base_commit", sa.Text),
        sa.Column("files", sa.JSON, nullable=False),
        sa.Column("pending_commit", sa.Text),
        sa.Column("number", sa.Integer),
        sa.Column("url", sa.Text),
        sa.Column("state", sa.Text),
        sa.Column("state_read_at", INSTANT),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.Column("moved_at", INSTANT, nullable=False),
        sa.PrimaryKeyConstraint("id"),
        if_not_exists=True,
    )
    op.create_index(
        "ix_pilothouse_pull_requests_of",
        "pilothouse_pull_requests",
        ["tenant_id", "subject", "created_at"],
        if_not_exists=True,
    )
