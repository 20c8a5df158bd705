from datetime import datetime
from typing import Any

from sqlalchemy import JSON, Index, PrimaryKeyConstraint
from sqlalchemy.orm import Mapped, mapped_column

from pilothouse.core.database import Base, new_id, now


class SavedRetention(Base):
    __tablename__ = "pilothouse_retention_limits"
    __table_args__ = (PrimaryKeyConstraint("tenant_id"),)

    # A `Limits`.
    limits: Mapped[dict[str, Any]] = mapped_column(JSON)


class Erasure(Base):
    """A request to delete an end user's data, and afterwards its receipt."""

    __tablename__ = "pilothouse_erasures"
    __table_args__ = (Index("ix_pilothouse_erasures_recent", "tenant_id", "created_at"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    # It is the last of their data to go.
    end_user: Mapped[str | None]
    # "deleting", "overwriting" or "done".
    status: Mapped[str] = mapped_column(default="deleting")
    # A `Counts`, of what there was when it was asked for.
    counts: Mapped[dict[str, int]] = mapped_column(JSON)
    # The kind and id of each record that stays, and none of its words.
    kept: Mapped[list[list[str]]] = mapped_column(JSON)
    files_rewritten: Mapped[bool | None]
    requested_by: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    finished_at: Mapped[datetime | None]
