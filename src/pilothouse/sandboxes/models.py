from datetime import datetime
from typing import Any

from sqlalchemy import JSON, Index
from sqlalchemy.orm import Mapped, mapped_column

from pilothouse.core.database import Base, new_id, now
from pilothouse.github.repositories import Repository, Source

BOOTING = ("pending", "provisioning")
LIVE = (*BOOTING, "ready")
KEY_PREFIX = "sandbox:"


class Sandbox(Base):
    __tablename__ = "pilothouse_sandboxes"
    __table_args__ = (
        Index("ix_pilothouse_sandboxes_recent", "tenant_id", "created_at"),
        Index("ix_pilothouse_sandboxes_held", "is_released", "expires_at"),
    )

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    backend: Mapped[str]
    # On PostgreSQL, the id of the folder that has its checkout, if its backend is the local one.
    holder: Mapped[str | None]
    project_id: Mapped[str | None]
    repository: Mapped[str]
    source: Mapped[str]
    installation_id: Mapped[str | None]
    default_branch: Mapped[str | None]
    is_private: Mapped[bool]
    repository_ref: Mapped[str | None]
    # One of LIVE, "failed" or "expired".
    status: Mapped[str] = mapped_column(default="pending")
    error_message: Mapped[str | None]
    boot_spec: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
    # The providers whose keys the checkout's code was allowed to read.
    lent_providers: Mapped[list[str]] = mapped_column(JSON, default=list)
    # Where the app sends its traces, and with which key.
    console_url: Mapped[str]
    trace_key_id: Mapped[str | None]
    commit: Mapped[str | None]
    branch: Mapped[str | None]
    url: Mapped[str | None]
    mcp_url: Mapped[str | None]
    # Raised each time that the app is started, so that every process knows to drop its connection.
    generation: Mapped[int] = mapped_column(default=0)
    app_models: Mapped[list[dict[str, Any]]] = mapped_column(JSON, default=list)
    # Why the checkout may not be edited for now, as a sentence.
    held_because: Mapped[str | None]
    claude_login_user_id: Mapped[str | None]
    actor_id: Mapped[str | None]
    # The backend has confirmed that nothing is left of it.
    is_released: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[datetime] = mapped_column(default=now)
    ready_at: Mapped[datetime | None]
    expires_at: Mapped[datetime]

    @property
    def is_ready(self) -> bool:
        return self.status == "ready" and self.expires_at > now()

    @property
    def server_key(self) -> str:
        return f"{KEY_PREFIX}{self.id}"

    @property
    def token_name(self) -> str:
        """In the vault."""
        return f"{self.server_key}:mcp_token"

    def as_repository(self) -> Repository:
        source: Source = self.source  # type: ignore[assignment]
        return Repository(self.repository, source, self.default_branch, self.installation_id, self.is_private)


class HolderAddress(Base):
    """Where a process answers for the sandboxes in its folder. It belongs to no tenant."""

    __tablename__ = "pilothouse_sandbox_holders"

    process_id: Mapped[str] = mapped_column(primary_key=True)
    holder_id: Mapped[str]
    host: Mapped[str]
    port: Mapped[int]
    seen_at: Mapped[datetime]
