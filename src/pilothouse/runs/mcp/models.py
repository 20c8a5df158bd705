from datetime import datetime
from typing import Any

from sqlalchemy import JSON, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from pilothouse.core.database import Base, new_id, now


class McpServer(Base):
    """It has a `url` or a `command`. The values of its headers or variables are in the vault."""

    __tablename__ = "pilothouse_mcp_servers"
    __table_args__ = (UniqueConstraint("tenant_id", "key"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    key: Mapped[str]
    name: Mapped[str]
    description: Mapped[str | None]
    url: Mapped[str | None]
    command: Mapped[str | None]
    args: Mapped[list[str]] = mapped_column(JSON)
    value_names: Mapped[list[str]] = mapped_column(JSON)
    # New whenever the way to connect changes, so that every process knows to drop its connection.
    revision: Mapped[str] = mapped_column(default=new_id)
    # What the last connection found, for pages to show without making one.
    tools: Mapped[list[dict[str, Any]]] = mapped_column(JSON, default=list)
    error: Mapped[str | None]
    checked_at: Mapped[datetime | None]
    created_at: Mapped[datetime] = mapped_column(default=now)

    @property
    def secret_name(self) -> str:
        return f"mcp:{self.id}"
