"""The user's model prices, and the last request that ingest refused."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "pilothouse_model_prices",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("input", sa.Double, nullable=False),
        sa.Column("output", sa.Double, nullable=False),
        sa.Column("cached_input", sa.Double),
        sa.Column("cache_write", sa.Double),
        sa.UniqueConstraint("tenant_id", "model"),
        if_not_exists=True,
    )
    op.create_table(
        "pilothouse_ingest_refusals",
        sa.Column("tenant_id", sa.Text, primary_key=True),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("status", sa.Integer, nullable=False),
        sa.Column("reason", sa.Text, nullable=False),
        if_not_exists=True,
    )
