from datetime import datetime

from sqlalchemy.orm import Mapped, mapped_column

from pilothouse.core.database import Base, now


class BrowserSession(Base):
    """Where an owner's browser is, so that any server can reach it. Runs and sandboxes' browsers are owners."""

    __tablename__ = "pilothouse_browser_sessions"

    owner_id: Mapped[str] = mapped_column(primary_key=True)
    # A browser that is opened again is a new session.
    id: Mapped[str]
    is_open: Mapped[bool]
    host_id: Mapped[str]
    host: Mapped[str]
    port: Mapped[int]
    # The address and the storage, encrypted, from which it opens again.
    sealed_state: Mapped[bytes | None]
    # The owner of the sandbox's browser that it is a copy of, and ends with.
    parent_id: Mapped[str | None]
    watched_at: Mapped[datetime] = mapped_column(default=now)
