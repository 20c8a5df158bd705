from datetime import datetime
from typing import Any

from sqlalchemy import JSON, BigInteger, PrimaryKeyConstraint
from sqlalchemy.orm import Mapped, mapped_column

from pilothouse.core.database import Base, new_id, now


class Event(Base):
    __tablename__ = "pilothouse_events"
    __table_args__ = (PrimaryKeyConstraint("tenant_id", "number"),)

    number: Mapped[int] = mapped_column(BigInteger)
    type: Mapped[str]
    subject_id: Mapped[str | None]
    status: Mapped[str | None]


class Job(Base):
    """Work that is still to do. A finished job's row is deleted, and a schedule's is moved to its next time."""

    __tablename__ = "pilothouse_jobs"

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    name: Mapped[str]
    arguments: Mapped[dict[str, Any]] = mapped_column(JSON, default=dict)
    # While a worker holds the job this is the end of its lease. It is null once the job has been given up.
    due_at: Mapped[datetime | None] = mapped_column(default=now, index=True)
    worker: Mapped[str | None]
    starts: Mapped[int] = mapped_column(default=0)


class Subscription(Base):
    """A channel wants this type of notice."""

    __tablename__ = "pilothouse_subscriptions"
    __table_args__ = (PrimaryKeyConstraint("tenant_id", "type", "channel_id"),)

    type: Mapped[str]
    channel_id: Mapped[str]
