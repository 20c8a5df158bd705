from datetime import datetime
from typing import Any

from sqlalchemy import JSON, BigInteger, ForeignKey, Index, Integer
from sqlalchemy.orm import Mapped, mapped_column

from pilothouse.core.database import Base, new_id, now
from pilothouse.handoff.schemas import BrowserTool
from pilothouse.runs.models import Run


class Grant(Base):
    """Only `revoked_at` ever changes."""

    __tablename__ = "pilothouse_browser_grants"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    # It is to the browser of one of these.
    run_id: Mapped[str | None] = mapped_column(ForeignKey(Run.id, ondelete="CASCADE"), index=True)
    sandbox_id: Mapped[str | None]
    session_id: Mapped[str]
    digest: Mapped[str] = mapped_column(unique=True)
    allowed_tools: Mapped[list[BrowserTool]] = mapped_column(JSON)
    allowed_origins: Mapped[list[str]] = mapped_column(JSON)
    max_fps: Mapped[int]
    # The key and the user who issued it, with either of whom it ends.
    key_id: Mapped[str | None]
    actor_id: Mapped[str | None]
    issued_by: Mapped[str | None]
    issued_at: Mapped[datetime] = mapped_column(default=now)
    expires_at: Mapped[datetime] = mapped_column(index=True)
    revoked_at: Mapped[datetime | None]


class AuditEntry(Base):
    __tablename__ = "pilothouse_browser_audit"
    __table_args__ = (
        Index("ix_pilothouse_browser_audit_run", "run_id", "id"),
        Index("ix_pilothouse_browser_audit_sandbox", "sandbox_id", "id"),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[int] = mapped_column(BigInteger().with_variant(Integer, "sqlite"), primary_key=True)
    run_id: Mapped[str | None] = mapped_column(ForeignKey(Run.id, ondelete="CASCADE"))
    sandbox_id: Mapped[str | None]
    access_id: Mapped[str]
    issued_by: Mapped[str | None]
    tool: Mapped[str]
    details: Mapped[dict[str, Any]] = mapped_column(JSON)
    outcome: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(default=now)
