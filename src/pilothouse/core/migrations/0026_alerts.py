"""Notices, alerts and where they are sent."""

import sqlalchemy as sa
from alembic import op

revision = "0026"
down_revision = "0025"

INSTANT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "pilothouse_subscriptions",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("channel_id", sa.Text, nullable=False),
        sa.PrimaryKeyConstraint("tenant_id", "type", "channel_id"),
        if_not_exists=True,
    )
    op.create_table(
        "pilothouse_alert_channels",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("host", sa.Text),
        sa.Column("addresses", sa.JSON, nullable=False),
        sa.Column("paused", sa.Boolean, nullable=False),
        sa.Column("console_url", sa.Text, nullable=False),
        sa.Column("console_mount", sa.Text, nullable=False),
        sa.Column("old_secret_until", INSTANT),
        sa.Column("round_at", INSTANT),
        sa.Column("paced_until", INSTANT, nullable=False),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("tenant_id", "name"),
        if_not_exists=True,
    )
    op.create_table(
        "pilothouse_alert_notices",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("channel_id", sa.Text, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("input_request_id", sa.Text),
        sa.Column("is_waiting", sa.Boolean, nullable=False),
        sa.Column("content", sa.JSON),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.ForeignKeyConstraint(["channel_id"], ["pilothouse_alert_channels.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("channel_id", "id"),
        if_not_exists=True,
    )
    op.create_index(
        "ix_pilothouse_alert_notices_waiting",
        "pilothouse_alert_notices",
        ["channel_id", "is_waiting", "created_at"],
        if_not_exists=True,
    )
    op.create_table(
        "pilothouse_alert_deliveries",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("channel_id", sa.Text, nullable=False),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("content", sa.JSON),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("outcome", sa.Text),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.Column("attempted_at", INSTANT),
        sa.ForeignKeyConstraint(["channel_id"], ["pilothouse_alert_channels.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        if_not_exists=True,
    )
    op.create_index(
        "ix_pilothouse_alert_deliveries_recent",
        "pilothouse_alert_deliveries",
        ["channel_id", "created_at"],
        if_not_exists=True,
    )
    op.create_table(
        "pilothouse_alerts",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("condition", sa.JSON, nullable=False),
        sa.Column("channel_ids", sa.JSON),
        sa.Column("paused", sa.Boolean, nullable=False),
        sa.Column("value", sa.Double),
        sa.Column("samples", sa.Integer, nullable=False),
        sa.Column("checked_at", INSTANT),
        sa.Column("firing_since", INSTANT),
        sa.Column("recovers_at", INSTANT),
        sa.Column("recovered_at", INSTANT),
        sa.Column("relapses", sa.Integer, nullable=False),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("tenant_id", "name"),
        if_not_exists=True,
    )
