from datetime import datetime

from sqlalchemy import JSON, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from pilothouse.core.database import Base, new_id, now


class Agent(Base):
    __tablename__ = "pilothouse_agents"
    __table_args__ = (UniqueConstraint("tenant_id", "slug"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    name: Mapped[str]
    slug: Mapped[str]
    description: Mapped[str | None]
    status: Mapped[str]
    provider: Mapped[str]
    model: Mapped[str]
    instructions: Mapped[str | None]
    # The trace that the instructions were read from. They go when it does, as they may hold what it held.
    instructions_trace_id: Mapped[str | None]
    tools: Mapped[list[str]] = mapped_column(JSON, default=list)
    # These three identify an observed agent: there is one for each action.
    service_name: Mapped[str | None]
    agent_class_name: Mapped[str | None]
    action_name: Mapped[str | None]
    source: Mapped[str | None]
    first_observed_at: Mapped[datetime | None]
    last_observed_at: Mapped[datetime | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    updated_at: Mapped[datetime] = mapped_column(default=now, onupdate=now)
