from datetime import datetime

from sqlalchemy import BigInteger, ForeignKey, Index, Integer
from sqlalchemy.orm import Mapped, mapped_column

from pilothouse.core.database import Base, new_id, now

_IN_LIST_ORDER = ("conversation_id", "tenant_id", "last_activity_at", "id")


class Recording(Base):
    """Only the server sets the ids that it is linked by."""

    __tablename__ = "pilothouse_recordings"
    __table_args__ = (
        Index("ix_pilothouse_recordings_recent", "tenant_id", "last_activity_at"),
        # For the list of sessions, with each of its filters.
        Index("ix_pilothouse_recordings_conversation", *_IN_LIST_ORDER),
        Index("ix_pilothouse_recordings_agent", "agent_id", *_IN_LIST_ORDER, "status", "actor_id"),
        Index("ix_pilothouse_recordings_actor", "actor_id", *_IN_LIST_ORDER, "status", "agent_id"),
        Index("ix_pilothouse_recordings_status", "status", *_IN_LIST_ORDER, "agent_id", "actor_id"),
    )

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    # "dashboard" for a visit to the workbench, or "agent" for an agent's browser.
    source: Mapped[str]
    # "recording", "completed" or "failed".
    status: Mapped[str] = mapped_column(default="recording")
    agent_id: Mapped[str | None] = mapped_column(ForeignKey("pilothouse_agents.id", ondelete="CASCADE"))
    conversation_id: Mapped[str | None] = mapped_column(ForeignKey("pilothouse_conversations.id", ondelete="CASCADE"))
    run_id: Mapped[str | None] = mapped_column(ForeignKey("pilothouse_runs.id", ondelete="CASCADE"), index=True)
    actor_id: Mapped[str | None]
    token_digest: Mapped[str | None]
    token_expires_at: Mapped[datetime | None]
    event_count: Mapped[int] = mapped_column(default=0)
    byte_size: Mapped[int] = mapped_column(BigInteger, default=0)
    dropped_event_count: Mapped[int] = mapped_column(default=0)
    # Of its events, in milliseconds of the server's clock.
    first_ms: Mapped[int | None] = mapped_column(BigInteger)
    last_ms: Mapped[int | None] = mapped_column(BigInteger)
    created_at: Mapped[datetime] = mapped_column(default=now)
    last_activity_at: Mapped[datetime] = mapped_column(default=now)
    completed_at: Mapped[datetime | None]

    @property
    def start_ms(self) -> int:
        """What a stretch of it is counted from."""
        return self.first_ms or round(self.created_at.timestamp() * 1000)


class EventRow(Base):
    """The events of one kind from one batch."""

    __tablename__ = "pilothouse_recording_events"
    __table_args__ = (
        Index("ix_pilothouse_recording_events_order", "recording_id", "kind", "first_ms", "id"),
        {"sqlite_autoincrement": True},
    )

    id: Mapped[int] = mapped_column(BigInteger().with_variant(Integer, "sqlite"), primary_key=True)
    recording_id: Mapped[str] = mapped_column(ForeignKey(Recording.id, ondelete="CASCADE"))
    kind: Mapped[str]
    first_ms: Mapped[int] = mapped_column(BigInteger)
    last_ms: Mapped[int] = mapped_column(BigInteger)
    event_count: Mapped[int]
    byte_size: Mapped[int]
    # Gzipped JSON. A large one is in the blob store instead.
    payload: Mapped[bytes | None]
    blob_key: Mapped[str | None]
