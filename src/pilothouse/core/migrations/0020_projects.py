"""Projects and their secrets."""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"

INSTANT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "pilothouse_projects",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("repository", sa.Text, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("default_ref", sa.Text),
        sa.Column("start_url", sa.Text, nullable=False),
        sa.Column("preflight", sa.JSON, nullable=False),
        sa.Column("has_console", sa.Boolean, nullable=False),
        sa.Column("confirmed_at", INSTANT),
        sa.Column("sandbox_id", sa.Text),
        sa.Column("console_url", sa.Text, nullable=False),
        sa.Column("agent_id", sa.Text),
        sa.Column("evaluation_id", sa.Text),
        sa.Column("synced_agent", sa.Text),
        sa.Column("replays_at_once", sa.Integer, nullable=False),
        sa.Column("app_models", sa.JSON),
        sa.Column("schema_tools", sa.JSON, nullable=False),
        sa.Column("tools_chosen_at", INSTANT),
        sa.Column("install_branch", sa.Text),
        sa.Column("actor_id", sa.Text),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.Column("updated_at", INSTANT, nullable=False),
        sa.ForeignKeyConstraint(["agent_id"], ["pilothouse_agents.id"], ondelete="SET NULL"),
        sa.ForeignKeyConstraint(["evaluation_id"], ["pilothouse_evaluations.id"], ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("id"),
        if_not_exists=True,
    )
    op.create_index(
        "ix_pilothouse_projects_recent", "pilothouse_projects", ["tenant_id", "created_at"], if_not_exists=True
    )
    op.create_table(
        "pilothouse_project_secrets",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("project_id", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("plain", sa.Text),
        sa.Column("set_by", sa.Text),
        sa.Column("updated_at", INSTANT, nullable=False),
        sa.ForeignKeyConstraint(["project_id"], ["pilothouse_projects.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("project_id", "name"),
        if_not_exists=True,
    )
