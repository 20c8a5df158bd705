"""Scoring of live traces."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

INSTANT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "pilothouse_live_rules",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("agent_id", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("criteria", sa.JSON, nullable=False),
        sa.Column("judge", sa.Text),
        sa.Column("sample_rate", sa.Double, nullable=False),
        sa.Column("daily_cap", sa.Double, nullable=False),
        sa.Column("quiet_seconds", sa.Integer, nullable=False),
        sa.Column("paused", sa.Boolean, nullable=False),
        sa.Column("since", INSTANT, nullable=False),
        sa.Column("round_at", INSTANT),
        sa.Column("problem", sa.Text),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.ForeignKeyConstraint(["agent_id"], ["pilothouse_agents.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("tenant_id", "agent_id", "name"),
        if_not_exists=True,
    )
    op.create_table(
        "pilothouse_live_picks",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("rule_id", sa.Text, nullable=False),
        sa.Column("trace_id", sa.Text, nullable=False),
        sa.Column("began_at", INSTANT, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("due_at", INSTANT, nullable=False),
        sa.Column("score", sa.Double),
        sa.ForeignKeyConstraint(["rule_id"], ["pilothouse_live_rules.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("rule_id", "trace_id"),
        if_not_exists=True,
    )
    op.create_index(
        "ix_pilothouse_live_picks_due", "pilothouse_live_picks", ["rule_id", "status", "due_at"], if_not_exists=True
    )
    op.create_index(
        "ix_pilothouse_live_picks_lowest", "pilothouse_live_picks", ["rule_id", "score", "began_at"], if_not_exists=True
    )
    op.create_table(
        "pilothouse_live_tallies",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("rule_id", sa.Text, nullable=False),
        sa.Column("minute", sa.Integer, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("scored", sa.Integer, nullable=False),
        sa.Column("passed", sa.Integer, nullable=False),
        sa.Column("unscored", sa.Integer, nullable=False),
        sa.Column("total", sa.Double, nullable=False),
        sa.ForeignKeyConstraint(["rule_id"], ["pilothouse_live_rules.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("rule_id", "minute", "key"),
        if_not_exists=True,
    )
    op.create_table(
        "pilothouse_live_spend",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("rule_id", sa.Text, nullable=False),
        sa.Column("day", sa.Date(), nullable=False),
        sa.Column("spent", sa.BigInteger, nullable=False),
        sa.Column("held", sa.BigInteger, nullable=False),
        sa.Column("calls", sa.Integer, nullable=False),
        sa.Column("refused", sa.Integer, nullable=False),
        sa.Column("refused_under", sa.Double),
        sa.ForeignKeyConstraint(["rule_id"], ["pilothouse_live_rules.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("rule_id", "day"),
        if_not_exists=True,
    )
