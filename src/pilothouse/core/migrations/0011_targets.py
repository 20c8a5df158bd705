"""The targets of agents that run elsewhere, and their releases."""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"

VERSIONS = "pilothouse_agent_versions"


def upgrade() -> None:
    op.create_table(
        "pilothouse_agent_targets",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("agent_id", sa.Text, sa.ForeignKey("pilothouse_agents.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("url", sa.Text, nullable=False),
        sa.Column("header_names", sa.JSON, nullable=False),
        if_not_exists=True,
    )
    present = {column["name"] for column in sa.inspect(op.get_bind()).get_columns(VERSIONS)}
    for name in ("release_digest", "revision", "instructions_trace_id", "first_seen_at", "last_seen_at"):
        if name not in present:
            op.add_column(VERSIONS, sa.Column(name, sa.DateTime(timezone=True) if name.endswith("_at") else sa.Text))
    op.create_index(f"ix_{VERSIONS}_release", VERSIONS, ["agent_id", "release_digest"], if_not_exists=True)
