"""Agents' versions, how often each template was used, and the tools that code declares."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

INSTANT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "pilothouse_agent_versions",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("agent_id", sa.Text, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("snapshot", sa.JSON, nullable=False),
        sa.Column("change_summary", sa.Text, nullable=False),
        sa.Column("changed_instructions", sa.Boolean, nullable=False),
        sa.Column("created_by", sa.Text),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.ForeignKeyConstraint(["agent_id"], ["pilothouse_agents.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("agent_id", "number"),
        if_not_exists=True,
    )
    op.create_index(
        "ix_pilothouse_agent_versions_recent",
        "pilothouse_agent_versions",
        ["tenant_id", "created_at"],
        if_not_exists=True,
    )
    op.create_table(
        "pilothouse_template_uses",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("slug", sa.Text, nullable=False),
        sa.Column("count", sa.Integer, nullable=False),
        sa.PrimaryKeyConstraint("tenant_id", "slug"),
        if_not_exists=True,
    )
    op.create_table(
        "pilothouse_declared_tools",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("description", sa.Text, nullable=False),
        sa.Column("parameters", sa.JSON, nullable=False),
        sa.Column("read_only", sa.Boolean, nullable=False),
        sa.Column("approval", sa.Boolean, nullable=False),
        sa.Column("model", sa.Text),
        sa.PrimaryKeyConstraint("tenant_id", "name"),
        if_not_exists=True,
    )
