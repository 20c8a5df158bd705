"""Evaluations, their scenarios, runs and results."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

INSTANT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.create_table(
        "pilothouse_evaluations",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("agent_id", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("judge_kind", sa.Text, nullable=False),
        sa.Column("judge_model", sa.Text),
        sa.Column("criteria", sa.JSON, nullable=False),
        sa.Column("threshold", sa.Double),
        sa.Column("sample_size", sa.Integer, nullable=False),
        sa.Column("compare_models", sa.JSON, nullable=False),
        sa.Column("trials", sa.Integer, nullable=False),
        sa.Column("live_tools", sa.JSON, nullable=False),
        sa.Column("stubbed_tools", sa.JSON, nullable=False),
        sa.Column("max_cost", sa.Double),
        sa.Column("config", sa.JSON, nullable=False),
        sa.Column("run_count", sa.Integer, nullable=False),
        sa.Column("archived_at", INSTANT),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.Column("updated_at", INSTANT, nullable=False),
        sa.ForeignKeyConstraint(["agent_id"], ["pilothouse_agents.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("agent_id", "name"),
        if_not_exists=True,
    )
    op.create_index(
        "ix_pilothouse_evaluations_recent", "pilothouse_evaluations", ["tenant_id", "created_at"], if_not_exists=True
    )
    op.create_table(
        "pilothouse_scenarios",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("evaluation_id", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("group", sa.Text),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("enabled", sa.Boolean, nullable=False),
        sa.Column("retired", sa.Boolean, nullable=False),
        sa.Column("document", sa.JSON, nullable=False),
        sa.ForeignKeyConstraint(["evaluation_id"], ["pilothouse_evaluations.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("evaluation_id", "key"),
        if_not_exists=True,
    )
    op.create_table(
        "pilothouse_evaluation_runs",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("evaluation_id", sa.Text, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("agent_version", sa.Integer),
        sa.Column("terms", sa.JSON, nullable=False),
        sa.Column("selection", sa.JSON, nullable=False),
        sa.Column("scenario_count", sa.Integer, nullable=False),
        sa.Column("expected_results", sa.Integer, nullable=False),
        sa.Column("landed_results", sa.Integer, nullable=False),
        sa.Column("scores", sa.JSON, nullable=False),
        sa.Column("judge_usage", sa.JSON),
        sa.Column("error_message", sa.Text),
        sa.Column("error_code", sa.Text),
        sa.Column("actor_id", sa.Text),
        sa.Column("actor_name", sa.Text),
        sa.Column("sealed_actor", sa.LargeBinary),
        sa.Column("worker", sa.Text),
        sa.Column("due_at", INSTANT),
        sa.Column("published_id", sa.Text),
        sa.Column("published_digest", sa.Text),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.Column("started_at", INSTANT),
        sa.Column("completed_at", INSTANT),
        sa.Column("updated_at", INSTANT, nullable=False),
        sa.ForeignKeyConstraint(["evaluation_id"], ["pilothouse_evaluations.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("evaluation_id", "number"),
        sa.UniqueConstraint("tenant_id", "published_id"),
        if_not_exists=True,
    )
    op.create_index(
        "ix_pilothouse_evaluation_runs_due_at", "pilothouse_evaluation_runs", ["due_at"], if_not_exists=True
    )
    op.create_table(
        "pilothouse_evaluation_run_scenarios",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("run_id", sa.Text, nullable=False),
        sa.Column("key", sa.Text, nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("document", sa.JSON, nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["pilothouse_evaluation_runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("run_id", "key"),
        if_not_exists=True,
    )
    op.create_table(
        "pilothouse_evaluation_results",
        sa.Column("tenant_id", sa.Text, nullable=False),
        sa.Column("id", sa.Text, nullable=False),
        sa.Column("run_id", sa.Text, nullable=False),
        sa.Column("scenario_key", sa.Text, nullable=False),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("trial", sa.Integer, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("overruling", sa.JSON),
        sa.Column("outline", sa.JSON, nullable=False),
        sa.Column("body", sa.JSON, nullable=False),
        sa.Column("outcome", sa.Text),
        sa.Column("replayed_at", INSTANT),
        sa.Column("agent_id", sa.Text),
        sa.Column("actor_id", sa.Text),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.ForeignKeyConstraint(["run_id"], ["pilothouse_evaluation_runs.id"], ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id"),
        sa.UniqueConstraint("run_id", "scenario_key", "label", "trial"),
        if_not_exists=True,
    )
    op.create_index(
        "ix_pilothouse_evaluation_results_overruled",
        "pilothouse_evaluation_results",
        ["run_id"],
        sqlite_where=sa.text("overruling IS NOT NULL"),
        postgresql_where=sa.text("overruling IS NOT NULL"),
        if_not_exists=True,
    )
    order = ["tenant_id", "replayed_at", "id"]
    for name, columns in {
        "recent": order,
        "agent": ["agent_id", *order, "outcome", "actor_id"],
        "actor": ["actor_id", *order, "outcome", "agent_id"],
        "outcome": ["outcome", *order, "agent_id", "actor_id"],
    }.items():
        op.create_index(
            f"ix_pilothouse_evaluation_results_{name}", "pilothouse_evaluation_results", columns, if_not_exists=True
        )
