"""An evaluation's repository, and the attempts to fix what it found."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.create_table(
        "pilothouse_evaluation_repositories",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("evaluation_id", sa.Text, nullable=False),
        sa.Column("repository", sa.Text, nullable=False),
        sa.Column("ref", sa.Text),
        sa.PrimaryKeyConstraint("evaluation_id"),
        sa.ForeignKeyConstraint(["evaluation_id"], ["pilothouse_evaluations.id"], ondelete="CASCADE"),
        if_not_exists=True,
    )
    op.create_table(
        "pilothouse_fixes",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("code_session_id", sa.Text, nullable=False),
        sa.Column("sandbox_id", sa.Text, nullable=False),
        sa.Column("evaluation_id", sa.Text, nullable=False),
        sa.Column("run_id", sa.Text, nullable=False),
        sa.Column("item", sa.JSON, nullable=False),
        sa.Column("brief", sa.Text, nullable=False),
        sa.Column("previous_code_session_id", sa.Text),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("error_message", sa.Text),
        sa.Column("needs_review", sa.Boolean, nullable=False),
        sa.Column("verified_files", sa.JSON, nullable=False),
        sa.Column("verification_run_id", sa.Text),
        sa.Column("full_run_id", sa.Text),
        sa.Column("actor_id", sa.Text),
        sa.Column("actor_name", sa.Text),
        sa.Column("sealed_actor", sa.LargeBinary),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("code_session_id"),
        if_not_exists=True,
    )
    op.create_index("ix_pilothouse_fixes_run", "pilothouse_fixes", ["run_id"], if_not_exists=True)
    op.create_index("ix_pilothouse_fixes_sandbox", "pilothouse_fixes", ["sandbox_id"], if_not_exists=True)
