"""Grants to a browser, and the trail of their use."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

INSTANT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "pilothouse_browser_grants",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("run_id", sa.Text, nullable=False),
        sa.Column("session_id", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("allowed_tools", sa.JSON, nullable=False),
        sa.Column("allowed_origins", sa.JSON, nullable=False),
        sa.Column("max_fps", sa.Integer, nullable=False),
        sa.Column("key_id", sa.Text),
        sa.Column("actor_id", sa.Text),
        sa.Column("issued_by", sa.Text),
        sa.Column("issued_at", INSTANT, nullable=False),
        sa.Column("expires_at", INSTANT, nullable=False),
        sa.Column("revoked_at", INSTANT),
        sa.ForeignKeyConstraint(["run_id"], ["pilothouse_runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("digest"),
        if_not_exists=True,
    )
    op.create_index(
        "ix_pilothouse_browser_grants_expires_at", "pilothouse_browser_grants", ["expires_at"], if_not_exists=True
    )
    op.create_index("ix_pilothouse_browser_grants_run_id", "pilothouse_browser_grants", ["run_id"], if_not_exists=True)
    op.create_table(
        "pilothouse_browser_audit",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), nullable=False),
        sa.Column("run_id", sa.Text, nullable=False),
        sa.Column("access_id", sa.Text, nullable=False),
        sa.Column("issued_by", sa.Text),
        sa.Column("tool", sa.Text, nullable=False),
        sa.Column("details", sa.JSON, nullable=False),
        sa.Column("outcome", sa.Text, nullable=False),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["pilothouse_runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sqlite_autoincrement=True,
        if_not_exists=True,
    )
    op.create_index("ix_pilothouse_browser_audit_run", "pilothouse_browser_audit", ["run_id", "id"], if_not_exists=True)
