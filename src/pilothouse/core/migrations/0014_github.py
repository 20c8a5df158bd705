"""Installations of the GitHub App, and OAuth connections."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def _shared_columns() -> list[sa.schema.SchemaItem]:
    return [
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("repositories", sa.JSON, nullable=False),
        sa.Column("host", sa.Text, nullable=False),
        sa.Column("actor_id", sa.Text),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
    ]


def upgrade() -> None:
    op.create_table(
        "pilothouse_github_installations",
        *_shared_columns(),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("github_id", sa.BigInteger, nullable=False),
        sa.Column("account_login", sa.Text, nullable=False),
        sa.Column("account_type", sa.Text, nullable=False),
        sa.Column("html_url", sa.Text, nullable=False),
        sa.Column("permissions", sa.JSON, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("id"),
        if_not_exists=True,
    )
    op.create_index(
        "ix_pilothouse_github_installations_once",
        "pilothouse_github_installations",
        ["host", "github_id"],
        unique=True,
        if_not_exists=True,
    )
    op.create_table(
        "pilothouse_github_connections",
        *_shared_columns(),
        sa.Column("login", sa.Text, nullable=False),
        sa.Column("scopes", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint("tenant_id"),
        if_not_exists=True,
    )
