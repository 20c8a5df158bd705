"""Explorations and their candidates."""

import sqlalchemy as sa
from alembic import op

revision = "0023"
down_revision = "0022"

INSTANT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "pilothouse_explorations",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("project_id", sa.Text),
        sa.Column("evaluation_id", sa.Text),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("budget", sa.JSON, nullable=False),
        sa.Column("usage", sa.JSON, nullable=False),
        sa.Column("stop_reason", sa.Text),
        sa.Column("summary", sa.Text),
        sa.Column("error_message", sa.Text),
        sa.Column("sandbox_id", sa.Text),
        sa.Column("run_id", sa.Text),
        sa.Column("recording_id", sa.Text),
        sa.Column("actor_id", sa.Text),
        sa.Column("actor_name", sa.Text),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.Column("started_at", INSTANT),
        sa.Column("finished_at", INSTANT),
        sa.ForeignKeyConstraint(["evaluation_id"], ["pilothouse_evaluations.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["project_id"], ["pilothouse_projects.id"], ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["recording_id"], ["pilothouse_recordings.id"], ondelete="SET NULL"),
        sa.PrimaryKeyConstraint("id"),
        if_not_exists=True,
    )
    op.create_index(
        op.f("ix_pilothouse_explorations_evaluation_id"),
        "pilothouse_explorations",
        ["evaluation_id"],
        if_not_exists=True,
    )
    op.create_index(
        op.f("ix_pilothouse_explorations_project_id"), "pilothouse_explorations", ["project_id"], if_not_exists=True
    )
    op.create_index(
        "ix_pilothouse_explorations_recent", "pilothouse_explorations", ["tenant_id", "created_at"], if_not_exists=True
    )
    op.create_index(
        op.f("ix_pilothouse_explorations_recording_id"), "pilothouse_explorations", ["recording_id"], if_not_exists=True
    )
    op.create_table(
        "pilothouse_exploration_candidates",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("exploration_id", sa.Text, nullable=False),
        sa.Column("id", sa.Integer, autoincrement=False, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("verdict", sa.Text, nullable=False),
        sa.Column("missing_tools", sa.JSON, nullable=False),
        sa.Column("byte_size", sa.Integer, nullable=False),
        sa.Column("scenario_id", sa.Text),
        sa.Column("prompt", sa.Text, nullable=False),
        sa.Column("group", sa.Text),
        sa.Column("notes", sa.Text),
        sa.Column("expectations", sa.JSON, nullable=False),
        sa.Column("provenance", sa.JSON, nullable=False),
        sa.ForeignKeyConstraint(["exploration_id"], ["pilothouse_explorations.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("exploration_id", "id"),
        if_not_exists=True,
    )
