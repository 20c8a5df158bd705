"""What a project's setup assistant has done."""

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    op.create_table(
        "pilothouse_project_setups",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("project_id", sa.Text, nullable=False),
        sa.Column("auto", sa.Boolean, nullable=False),
        sa.Column("automatic_runs", sa.Integer, nullable=False),
        sa.Column("failure", sa.Text),
        sa.Column("skipped_because", sa.Text),
        sa.Column("run_id", sa.Text),
        sa.Column("may_boot", sa.Boolean, nullable=False),
        sa.Column("has_retried", sa.Boolean, nullable=False),
        sa.Column("asked", sa.JSON, nullable=False),
        sa.ForeignKeyConstraint(["project_id"], ["pilothouse_projects.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("project_id"),
        if_not_exists=True,
    )
    op.create_index(
        op.f("ix_pilothouse_project_setups_run_id"), "pilothouse_project_setups", ["run_id"], if_not_exists=True
    )
