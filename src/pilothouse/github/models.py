from datetime import datetime
from typing import Any

from sqlalchemy import JSON, BigInteger, Index, PrimaryKeyConstraint
from sqlalchemy.orm import Mapped, mapped_column

from pilothouse.core.database import Base, new_id, now


class Selecting:
    # What was chosen, each as a `ListedRepository`.
    repositories: Mapped[list[dict[str, Any]]] = mapped_column(JSON, default=list)
    # An id or a token means nothing on another GitHub, so a row counts only while this is the configured host.
    host: Mapped[str]
    actor_id: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)

    def selected(self, name: str) -> dict[str, Any] | None:
        return next((each for each in self.repositories if each["full_name"].lower() == name.lower()), None)


class Installation(Selecting, Base):
    __tablename__ = "pilothouse_github_installations"
    __table_args__ = (Index("ix_pilothouse_github_installations_once", "host", "github_id", unique=True),)

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    github_id: Mapped[int] = mapped_column(BigInteger)
    account_login: Mapped[str]
    account_type: Mapped[str]
    html_url: Mapped[str]
    permissions: Mapped[dict[str, str]] = mapped_column(JSON)
    # "active", "suspended" or "removed".
    status: Mapped[str] = mapped_column(default="active")

    @property
    def can_write(self) -> bool:
        return self.permissions.get("contents") == self.permissions.get("pull_requests") == "write"


class Connection(Selecting, Base):
    """One person's OAuth grant. Its token is in the vault."""

    __tablename__ = "pilothouse_github_connections"
    __table_args__ = (PrimaryKeyConstraint("tenant_id"),)

    login: Mapped[str]
    scopes: Mapped[list[str]] = mapped_column(JSON)
