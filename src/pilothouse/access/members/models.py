from datetime import datetime
from typing import Literal

from sqlalchemy import ForeignKey, Text
from sqlalchemy.orm import Mapped, mapped_column

from pilothouse.access.members.roles import Role
from pilothouse.core.database import Base, new_id, now

Purpose = Literal["first_admin", "invitation", "password"]


class StoredMember(Base):
    __tablename__ = "pilothouse_members"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    # Across tenants, since signing in names none.
    email: Mapped[str] = mapped_column(unique=True)
    name: Mapped[str]
    role: Mapped[Role] = mapped_column(Text)
    password_hash: Mapped[str | None]
    # The OpenID provider's issuer, a space, and its id for the person.
    identity: Mapped[str | None] = mapped_column(unique=True)
    created_at: Mapped[datetime] = mapped_column(default=now)


class MemberSession(Base):
    __tablename__ = "pilothouse_member_sessions"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    member_id: Mapped[str] = mapped_column(ForeignKey(StoredMember.id, ondelete="CASCADE"), index=True)
    digest: Mapped[str] = mapped_column(unique=True)
    address: Mapped[str]
    user_agent: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
    last_seen_at: Mapped[datetime] = mapped_column(default=now)
    expires_at: Mapped[datetime]


class MemberLink(Base):
    """A link that works once: to become the first admin, to join, or to choose a new password."""

    __tablename__ = "pilothouse_member_links"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    digest: Mapped[str] = mapped_column(unique=True)
    purpose: Mapped[Purpose] = mapped_column(Text)
    email: Mapped[str | None]
    role: Mapped[Role] = mapped_column(Text)
    creator_id: Mapped[str | None]
    created_by: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    expires_at: Mapped[datetime]


class AccessChange(Base):
    """When a member's password or role last changed, or they were removed. What they granted before then has ended."""

    __tablename__ = "pilothouse_access_changes"

    member_id: Mapped[str] = mapped_column(primary_key=True)
    at: Mapped[datetime]


class PasswordAttempt(Base):
    """A guess that was wrong, or is being checked. It belongs to no tenant."""

    __tablename__ = "pilothouse_password_attempts"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    email_digest: Mapped[str] = mapped_column(index=True)
    network: Mapped[str] = mapped_column(index=True)
    at: Mapped[datetime] = mapped_column(default=now, index=True)
