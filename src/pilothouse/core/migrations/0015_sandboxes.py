"""Sandboxes."""

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"

INSTANT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "pilothouse_sandboxes",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("backend", sa.Text, nullable=False),
        sa.Column("holder", sa.Text),
        sa.Column("project_id", sa.Text),
        sa.Column("repository", sa.Text, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("installation_id", sa.Text),
        sa.Column("default_branch", sa.Text),
        sa.Column("is_private", sa.Boolean, nullable=False),
        sa.Column("repository_ref", sa.Text),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("error_message", sa.Text),
        sa.Column("boot_spec", sa.JSON),
        sa.Column("lent_providers", sa.JSON, nullable=False),
        sa.Column("console_url", sa.Text, nullable=False),
        sa.Column("trace_key_id", sa.Text),
        sa.Column("commit", sa.Text),
        sa.Column("branch", sa.Text),
        sa.Column("url", sa.Text),
        sa.Column("mcp_url", sa.Text),
        sa.Column("generation", sa.Integer, nullable=False),
        sa.Column("app_models", sa.JSON, nullable=False),
        sa.Column("held_because", sa.Text),
        sa.Column("claude_login_user_id", sa.Text),
        sa.Column("actor_id", sa.Text),
        sa.Column("is_released", sa.Boolean, nullable=False),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.Column("ready_at", INSTANT),
        sa.Column("expires_at", INSTANT, nullable=False),
        sa.PrimaryKeyConstraint("id"),
        if_not_exists=True,
    )
    op.create_index(
        "ix_pilothouse_sandboxes_held", "pilothouse_sandboxes", ["is_released", "expires_at"], if_not_exists=True
    )
    op.create_index(
        "ix_pilothouse_sandboxes_recent", "pilothouse_sandboxes", ["tenant_id", "created_at"], if_not_exists=True
    )
    op.create_table(
        "pilothouse_sandbox_holders",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("process_id", sa.Text, nullable=False),
        sa.Column("holder_id", sa.Text, nullable=False),
        sa.Column("host", sa.Text, nullable=False),
        sa.Column("port", sa.Integer, nullable=False),
        sa.Column("seen_at", INSTANT, nullable=False),
        sa.PrimaryKeyConstraint("process_id"),
        if_not_exists=True,
    )
    for table in ("pilothouse_runs", "pilothouse_evaluation_runs"):
        if "sandbox_id" not in {column["name"] for column in sa.inspect(op.get_bind()).get_columns(table)}:
            op.add_column(table, sa.Column("sandbox_id", sa.Text))
