from datetime import datetime
from typing import Any

from sqlalchemy import JSON, Double, ForeignKey, Index, PrimaryKeyConstraint, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from pilothouse.core.database import Base, new_id, now
from pilothouse.runs.models import JSON_OR_NULL


class Channel(Base):
    """Its URL and its signing secret are in the vault, and the notices that it wants are `Subscription`s."""

    __tablename__ = "pilothouse_alert_channels"
    __table_args__ = (UniqueConstraint("tenant_id", "name"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    name: Mapped[str]
    kind: Mapped[str]
    host: Mapped[str | None]
    addresses: Mapped[list[str]] = mapped_column(JSON, default=list)
    paused: Mapped[bool] = mapped_column(default=False)
    # Where the console was when the channel was last saved, and the path that a host app had mounted it on.
    console_url: Mapped[str]
    console_mount: Mapped[str] = mapped_column(default="")
    # Until then the signing secret before this one signs too.
    old_secret_until: Mapped[datetime | None]
    # When its one planned round is due. It also tells that round's job from any other.
    round_at: Mapped[datetime | None]
    # When the messages so far would have ended, had they gone at the steady pace.
    paced_until: Mapped[datetime] = mapped_column(default=now)
    created_at: Mapped[datetime] = mapped_column(default=now)


class QueuedNotice(Base):
    """Once it is in a message it stays a while with no content, so that a job that runs again adds nothing."""

    __tablename__ = "pilothouse_alert_notices"
    __table_args__ = (
        PrimaryKeyConstraint("channel_id", "id"),
        Index("ix_pilothouse_alert_notices_waiting", "channel_id", "is_waiting", "created_at"),
    )

    channel_id: Mapped[str] = mapped_column(ForeignKey(Channel.id, ondelete="CASCADE"))
    id: Mapped[str]
    type: Mapped[str]
    input_request_id: Mapped[str | None]
    is_waiting: Mapped[bool] = mapped_column(default=True)
    content: Mapped[dict[str, Any] | None] = mapped_column(JSON_OR_NULL)
    created_at: Mapped[datetime] = mapped_column(default=now)


class Delivery(Base):
    """A message to one channel. What it says beyond its title is kept only while it is pending."""

    __tablename__ = "pilothouse_alert_deliveries"
    __table_args__ = (Index("ix_pilothouse_alert_deliveries_recent", "channel_id", "created_at"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    channel_id: Mapped[str] = mapped_column(ForeignKey(Channel.id, ondelete="CASCADE"))
    type: Mapped[str]
    title: Mapped[str]
    path: Mapped[str]
    content: Mapped[dict[str, Any] | None] = mapped_column(JSON_OR_NULL)
    # "pending", and then "delivered" or "failed".
    status: Mapped[str] = mapped_column(default="pending")
    attempts: Mapped[int] = mapped_column(default=0)
    # What happened at the last one.
    outcome: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    attempted_at: Mapped[datetime | None]


class Alert(Base):
    __tablename__ = "pilothouse_alerts"
    __table_args__ = (UniqueConstraint("tenant_id", "name"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    name: Mapped[str]
    # A `Condition`.
    condition: Mapped[dict[str, Any]] = mapped_column(JSON)
    # Null for whichever channels want alerts.
    channel_ids: Mapped[list[str] | None] = mapped_column(JSON_OR_NULL)
    paused: Mapped[bool] = mapped_column(default=False)
    # As of the last check.
    value: Mapped[float | None] = mapped_column(Double)
    samples: Mapped[int] = mapped_column(default=0)
    checked_at: Mapped[datetime | None]
    firing_since: Mapped[datetime | None]
    # While it fires but is within its threshold again: when it recovers if that lasts.
    recovers_at: Mapped[datetime | None]
    recovered_at: Mapped[datetime | None]
    # How many times in a row it has fired again soon after recovering.
    relapses: Mapped[int] = mapped_column(default=0)
    created_at: Mapped[datetime] = mapped_column(default=now)
