"""Events, jobs, keys, the vault and agents."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.schema import SchemaItem

revision = "0001"
down_revision = None

INSTANT = sa.DateTime(timezone=True)


def create_table(name: str, *items: SchemaItem) -> None:
    op.create_table(name, sa.Column("tenant_id", sa.Text, nullable=False), *items, if_not_exists=True)


def upgrade() -> None:
    create_table(
        "pilothouse_events",
        sa.Column("number", sa.BigInteger, nullable=False),
        sa.Column("type", sa.Text, nullable=False),
        sa.Column("subject_id", sa.Text),
        sa.Column("status", sa.Text),
        sa.PrimaryKeyConstraint("tenant_id", "number"),
    )
    create_table(
        "pilothouse_jobs",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("arguments", sa.JSON, nullable=False),
        sa.Column("due_at", INSTANT),
        sa.Column("worker", sa.Text),
        sa.Column("starts", sa.Integer, nullable=False),
    )
    op.create_index("ix_pilothouse_jobs_due_at", "pilothouse_jobs", ["due_at"], if_not_exists=True)
    create_table(
        "pilothouse_api_keys",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False, unique=True),
        sa.Column("masked_token", sa.Text, nullable=False),
        sa.Column("scopes", sa.JSON, nullable=False),
        sa.Column("actions", sa.JSON, nullable=False),
        sa.Column("creator_id", sa.Text),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.Column("last_used_at", INSTANT),
    )
    op.create_index("ix_pilothouse_api_keys_tenant", "pilothouse_api_keys", ["tenant_id"], if_not_exists=True)
    create_table(
        "pilothouse_vault_keys",
        sa.Column("salt", sa.LargeBinary, nullable=False),
        sa.Column("proof", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("tenant_id"),
    )
    create_table(
        "pilothouse_secrets",
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("host", sa.Text),
        sa.Column("sealed", sa.LargeBinary, nullable=False),
        sa.Column("updated_at", INSTANT, nullable=False),
        sa.PrimaryKeyConstraint("tenant_id", "name"),
    )
    create_table(
        "pilothouse_agents",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("slug", sa.Text, nullable=False),
        sa.Column("description", sa.Text),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("provider", sa.Text, nullable=False),
        sa.Column("model", sa.Text, nullable=False),
        sa.Column("instructions", sa.Text),
        sa.Column("instructions_trace_id", sa.Text),
        sa.Column("tools", sa.JSON, nullable=False),
        sa.Column("approval_required_tools", sa.JSON, nullable=False),
        sa.Column("action_prompts", sa.JSON, nullable=False),
        sa.Column("mcp_servers", sa.JSON, nullable=False),
        sa.Column("model_config", sa.JSON, nullable=False),
        sa.Column("response_format", sa.JSON, nullable=False),
        sa.Column("checkpoints", sa.JSON, nullable=False),
        sa.Column("limits", sa.JSON, nullable=False),
        sa.Column("preset_type", sa.Text),
        sa.Column("appearance", sa.JSON, nullable=False),
        sa.Column("instruction_sets", sa.JSON, nullable=False),
        sa.Column("version_number", sa.Integer, nullable=False),
        sa.Column("declared_as", sa.Text),
        sa.Column("declared_slug", sa.Text),
        sa.Column("release_digest", sa.Text),
        sa.Column("locked_approvals", sa.JSON, nullable=False),
        sa.Column("service_name", sa.Text),
        sa.Column("agent_class_name", sa.Text),
        sa.Column("action_name", sa.Text),
        sa.Column("source", sa.Text),
        sa.Column("first_observed_at", INSTANT),
        sa.Column("last_observed_at", INSTANT),
        sa.Column("created_at", INSTANT, nullable=False),
        sa.Column("updated_at", INSTANT, nullable=False),
        sa.UniqueConstraint("tenant_id", "slug"),
    )
