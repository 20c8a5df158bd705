from datetime import datetime
from typing import Any

from sqlalchemy import JSON, ForeignKey, Index, PrimaryKeyConstraint
from sqlalchemy.orm import Mapped, mapped_column

from pilothouse.agents.models import Agent
from pilothouse.core.database import Base, new_id, now
from pilothouse.evaluations.models import Evaluation


class Project(Base):
    __tablename__ = "pilothouse_projects"
    __table_args__ = (Index("ix_pilothouse_projects_recent", "tenant_id", "created_at"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    name: Mapped[str]
    repository: Mapped[str]
    source: Mapped[str]
    # None is the repository's default branch.
    default_ref: Mapped[str | None]
    start_url: Mapped[str] = mapped_column(default="/")
    # The report on `default_ref` when it was chosen.
    preflight: Mapped[dict[str, Any]] = mapped_column(JSON, default=dict)
    # Whether `default_ref` mounts a console of its own.
    has_console: Mapped[bool] = mapped_column(default=False)
    # When a person agreed that its code runs on this machine.
    confirmed_at: Mapped[datetime | None]
    sandbox_id: Mapped[str | None]
    # The address by which it was last booted, for boots and links that no request asks for.
    console_url: Mapped[str]
    agent_id: Mapped[str | None] = mapped_column(ForeignKey(Agent.id, ondelete="SET NULL"))
    evaluation_id: Mapped[str | None] = mapped_column(ForeignKey(Evaluation.id, ondelete="SET NULL"))
    # The slug of the checkout's agent that is evaluated. None is the App assistant.
    synced_agent: Mapped[str | None]
    # Replays share the sandbox's database.
    replays_at_once: Mapped[int] = mapped_column(default=1)
    # As the last boot listed them. None before any has.
    app_models: Mapped[list[dict[str, Any]] | None] = mapped_column(JSON(none_as_null=True))
    # Each has `model`, `filterable` and `returns`.
    schema_tools: Mapped[list[dict[str, Any]]] = mapped_column(JSON, default=list)
    # None until a choice is saved. Until then boots leave the repository's tools files alone.
    tools_chosen_at: Mapped[datetime | None]
    # Set while the install pull request is open, and then boots check it out.
    install_branch: Mapped[str | None]
    actor_id: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    updated_at: Mapped[datetime] = mapped_column(default=now, onupdate=now)

    @property
    def boot_ref(self) -> str | None:
        return self.install_branch or self.default_ref

    @property
    def vault_prefix(self) -> str:
        return f"projects/{self.id}/"


class ProjectSecret(Base):
    """A secret's value is in the vault."""

    __tablename__ = "pilothouse_project_secrets"
    __table_args__ = (PrimaryKeyConstraint("project_id", "name"),)

    project_id: Mapped[str] = mapped_column(ForeignKey(Project.id, ondelete="CASCADE"))
    name: Mapped[str]
    # "env", or "sign_in" and "storage_state", which never reach a sandbox.
    kind: Mapped[str] = mapped_column(default="env")
    # "value", "organization_key" or "setup_assistant".
    source: Mapped[str] = mapped_column(default="value")
    # What is not secret: a value of the setup assistant's, or a sign-in's form.
    plain: Mapped[str | None]
    set_by: Mapped[str | None]
    updated_at: Mapped[datetime] = mapped_column(default=now, onupdate=now)

    @property
    def vault_name(self) -> str:
        return f"projects/{self.project_id}/{self.name}"
