"""Sandboxes' browsers, and grants to them."""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"

INSTANT = sa.DateTime(timezone=True)
BROWSERS, SESSIONS = "pilothouse_sandbox_browsers", "pilothouse_browser_sessions"
GRANTS, AUDIT = "pilothouse_browser_grants", "pilothouse_browser_audit"


def upgrade() -> None:
    op.create_table(
        BROWSERS,
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("sandbox_id", sa.Text, nullable=False),
        sa.Column("mode", sa.Text, nullable=False),
        sa.Column("capabilities", sa.JSON, nullable=False),
        sa.Column("origin", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("error_message", sa.Text),
        sa.Column("sealed_start", sa.LargeBinary),
        sa.Column("driver_run_id", sa.Text),
        sa.Column("drivers", sa.Integer, nullable=False),
        sa.Column("holder", sa.Text),
        sa.Column("held_until", INSTANT),
        sa.Column("minutes", sa.Integer),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.Column("started_at", INSTANT),
        sa.Column("stops_at", INSTANT, nullable=False),
        sa.Column("stopped_at", INSTANT),
        sa.ForeignKeyConstraint(["sandbox_id"], ["pilothouse_sandboxes.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        if_not_exists=True,
    )
    op.create_index(f"ix_{BROWSERS}_recent", BROWSERS, ["sandbox_id", "created_at"], if_not_exists=True)
    op.create_index(f"ix_{BROWSERS}_driver_run_id", BROWSERS, ["driver_run_id"], if_not_exists=True)
    if _lacks(SESSIONS, "parent_id"):
        op.add_column(SESSIONS, sa.Column("parent_id", sa.Text))
    for table in (GRANTS, AUDIT):
        if _lacks(table, "sandbox_id"):
            with op.batch_alter_table(table, table_kwargs={"sqlite_autoincrement": table == AUDIT}) as batch:
                batch.add_column(sa.Column("sandbox_id", sa.Text))
                batch.alter_column("run_id", nullable=True)
    op.create_index(f"ix_{AUDIT}_sandbox", AUDIT, ["sandbox_id", "id"], if_not_exists=True)


def _lacks(table: str, column: str) -> bool:
    return all(each["name"] != column for each in sa.inspect(op.get_bind()).get_columns(table))
