from datetime import datetime

from sqlalchemy import JSON, Index, PrimaryKeyConstraint
from sqlalchemy.orm import Mapped, mapped_column

from pilothouse.access.grants import Action, Scope
from pilothouse.core.database import Base, new_id, now


class ApiKey(Base):
    __tablename__ = "pilothouse_api_keys"
    __table_args__ = (Index("ix_pilothouse_api_keys_tenant", "tenant_id"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    name: Mapped[str]
    digest: Mapped[str] = mapped_column(unique=True)
    masked_token: Mapped[str]
    scopes: Mapped[list[Scope]] = mapped_column(JSON)
    actions: Mapped[list[Action]] = mapped_column(JSON)
    creator_id: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    last_used_at: Mapped[datetime | None]


class VaultKey(Base):
    """Not the key, but enough to tell whether a given one is right."""

    __tablename__ = "pilothouse_vault_keys"
    __table_args__ = (PrimaryKeyConstraint("tenant_id"),)

    salt: Mapped[bytes]
    proof: Mapped[bytes]


class Secret(Base):
    __tablename__ = "pilothouse_secrets"
    __table_args__ = (PrimaryKeyConstraint("tenant_id", "name"),)

    name: Mapped[str]
    host: Mapped[str | None]
    sealed: Mapped[bytes]
    updated_at: Mapped[datetime] = mapped_column(default=now, onupdate=now)
