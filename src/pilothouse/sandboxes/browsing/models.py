from datetime import datetime

from sqlalchemy import JSON, ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from pilothouse.browser.tools import Group, app_tools
from pilothouse.core.database import Base, new_id, now
from pilothouse.sandboxes.models import Sandbox

LIVE = ("starting", "running")
KEY_PREFIX = "browser:"


class SandboxBrowser(Base):
    """One start of a sandbox's browser. Its id is that of its recording, and of its session's owner."""

    __tablename__ = "pilothouse_sandbox_browsers"
    __table_args__ = (Index("ix_pilothouse_sandbox_browsers_recent", "sandbox_id", "created_at"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    sandbox_id: Mapped[str] = mapped_column(ForeignKey(Sandbox.id, ondelete="CASCADE"))
    mode: Mapped[str]
    capabilities: Mapped[list[Group]] = mapped_column(JSON)
    origin: Mapped[str]
    # One of LIVE, "stopped" or "failed".
    status: Mapped[str] = mapped_column(default="starting")
    # Why it ended, unless someone stopped it.
    error_message: Mapped[str | None]
    # The address and the storage that it began with, encrypted. Each copy of it begins with them too.
    sealed_start: Mapped[bytes | None]
    # The last run to drive it, which may have ended, and how many have.
    driver_run_id: Mapped[str | None] = mapped_column(index=True)
    drivers: Mapped[int] = mapped_column(default=0)
    # A person's hold on it, while no run drives it.
    holder: Mapped[str | None]
    held_until: Mapped[datetime | None]
    minutes: Mapped[int | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    started_at: Mapped[datetime | None]
    stops_at: Mapped[datetime]
    stopped_at: Mapped[datetime | None]

    @property
    def is_running(self) -> bool:
        return self.status == "running" and self.stops_at > now()

    @property
    def server_key(self) -> str:
        return f"{KEY_PREFIX}{self.sandbox_id}"

    @property
    def tools(self) -> list[str]:
        return app_tools(self.capabilities)
