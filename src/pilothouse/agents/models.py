from datetime import datetime
from typing import Any

from sqlalchemy import JSON, ForeignKey, Index, PrimaryKeyConstraint, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from pilothouse.core.database import Base, new_id, now

# What a declaration in code sets, beside the name.
FROM_CODE = (
    "description",
    "provider",
    "model",
    "instructions",
    "tools",
    "action_prompts",
    "mcp_servers",
    "model_config",
    "response_format",
    "checkpoints",
    "limits",
)


class Agent(Base):
    __tablename__ = "pilothouse_agents"
    __table_args__ = (UniqueConstraint("tenant_id", "slug"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    name: Mapped[str]
    slug: Mapped[str]
    description: Mapped[str | None]
    status: Mapped[str]
    provider: Mapped[str]
    model: Mapped[str]
    instructions: Mapped[str | None]
    # The trace that the instructions were read from. They go when it does, as they may hold what it held.
    instructions_trace_id: Mapped[str | None]
    tools: Mapped[list[str]] = mapped_column(JSON, default=list)
    approval_required_tools: Mapped[list[str]] = mapped_column(JSON, default=list)
    action_prompts: Mapped[list[dict[str, Any]]] = mapped_column(JSON, default=list)
    mcp_servers: Mapped[list[str | dict[str, Any]]] = mapped_column(JSON, default=list)
    model_config: Mapped[dict[str, Any]] = mapped_column(JSON, default=dict)
    response_format: Mapped[dict[str, Any]] = mapped_column(JSON, default=dict)
    checkpoints: Mapped[list[dict[str, str]]] = mapped_column(JSON, default=list)
    limits: Mapped[dict[str, Any]] = mapped_column(JSON, default=dict)
    preset_type: Mapped[str | None]
    appearance: Mapped[dict[str, Any]] = mapped_column(JSON, default=dict)
    instruction_sets: Mapped[list[str]] = mapped_column(JSON, default=list)
    # The number of the newest version. An observed agent has one for each release.
    version_number: Mapped[int] = mapped_column(default=0)
    # How code declares it: "configuration", "pydantic_ai" or "callable". Null for one that lives in the console.
    declared_as: Mapped[str | None]
    # The slug that its code gives it. It differs from `slug` only if another agent had that first.
    declared_slug: Mapped[str | None]
    release_digest: Mapped[str | None]
    # The approvals that its code asks for, which the console cannot lift.
    locked_approvals: Mapped[list[str]] = mapped_column(JSON, default=list)
    # These three identify an observed agent: there is one for each action.
    service_name: Mapped[str | None]
    agent_class_name: Mapped[str | None]
    action_name: Mapped[str | None]
    source: Mapped[str | None]
    first_observed_at: Mapped[datetime | None]
    last_observed_at: Mapped[datetime | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    updated_at: Mapped[datetime] = mapped_column(default=now, onupdate=now)

    @property
    def version_count(self) -> int:
        return self.version_number

    @property
    def editable(self) -> list[str]:
        """The fields that the console may change. Code or traces decide the others."""
        if self.status == "observed":
            return ["name", "description"]
        always = ["status", "preset_type", "appearance", "approval_required_tools"]
        return always if self.declared_as else [*always, "name", "slug", "instruction_sets", *FROM_CODE]


class AgentVersion(Base):
    __tablename__ = "pilothouse_agent_versions"
    __table_args__ = (
        UniqueConstraint("agent_id", "number"),
        Index("ix_pilothouse_agent_versions_recent", "tenant_id", "created_at"),
        Index("ix_pilothouse_agent_versions_release", "agent_id", "release_digest"),
    )

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    agent_id: Mapped[str] = mapped_column(ForeignKey(Agent.id, ondelete="CASCADE"))
    number: Mapped[int]
    snapshot: Mapped[dict[str, Any]] = mapped_column(JSON)
    change_summary: Mapped[str]
    changed_instructions: Mapped[bool]
    # Set on a version that stands for a release of the agent's code, and not for an edit in the console.
    release_digest: Mapped[str | None]
    revision: Mapped[str | None]
    # When the first and the last trace of that release began, and the one that its instructions were read from.
    first_seen_at: Mapped[datetime | None]
    last_seen_at: Mapped[datetime | None]
    instructions_trace_id: Mapped[str | None]
    created_by: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)


class TemplateUse(Base):
    __tablename__ = "pilothouse_template_uses"
    __table_args__ = (PrimaryKeyConstraint("tenant_id", "slug"),)

    slug: Mapped[str]
    count: Mapped[int]


class DeclaredTool(Base):
    """A tool in the host's code, on record so that a process without that code knows of it. It has no tenant."""

    __tablename__ = "pilothouse_declared_tools"
    __table_args__ = (PrimaryKeyConstraint("tenant_id", "name"),)

    name: Mapped[str]
    description: Mapped[str]
    parameters: Mapped[dict[str, Any]] = mapped_column(JSON)
    read_only: Mapped[bool]
    approval: Mapped[bool]
    # For a schema tool, the name of the model that it reads.
    model: Mapped[str | None]


class McpServer(Base):
    """It has a `url` or a `command`. The values of its headers or variables are in the vault."""

    __tablename__ = "pilothouse_mcp_servers"
    __table_args__ = (UniqueConstraint("tenant_id", "key"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    key: Mapped[str]
    name: Mapped[str]
    description: Mapped[str | None]
    url: Mapped[str | None]
    command: Mapped[str | None]
    args: Mapped[list[str]] = mapped_column(JSON)
    value_names: Mapped[list[str]] = mapped_column(JSON)
    # New whenever the way to connect changes, so that every process knows to drop its connection.
    revision: Mapped[str] = mapped_column(default=new_id)
    # What the last connection found, for pages to show without making one.
    tools: Mapped[list[dict[str, Any]]] = mapped_column(JSON, default=list)
    error: Mapped[str | None]
    checked_at: Mapped[datetime | None]
    created_at: Mapped[datetime] = mapped_column(default=now)

    @property
    def secret_name(self) -> str:
        return f"mcp:{self.id}"
