"""Marks the runs of a project's agent against the project's own sandbox."""

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"

RUNS = "pilothouse_evaluation_runs"


def upgrade() -> None:
    if "is_own_sandbox" not in {column["name"] for column in sa.inspect(op.get_bind()).get_columns(RUNS)}:
        op.add_column(RUNS, sa.Column("is_own_sandbox", sa.Boolean, nullable=False, server_default=sa.false()))
