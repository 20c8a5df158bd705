from datetime import datetime

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from pilothouse.agents.models import Agent
from pilothouse.core.database import Base, new_id, now


class Memory(Base):
    """Something that an agent remembers from one run to the next."""

    __tablename__ = "pilothouse_memories"
    __table_args__ = (Index("ix_pilothouse_memories_agent", "agent_id", "created_at"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    agent_id: Mapped[str] = mapped_column(ForeignKey(Agent.id, ondelete="CASCADE"))
    content: Mapped[str]
    category: Mapped[str | None]
    # The name of the agent that saved it, and the run in which it did. Null for what a person added.
    source_agent: Mapped[str | None]
    run_id: Mapped[str | None]
    # That run's, so that it can be deleted with their data when the run is long gone.
    actor_id: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    updated_at: Mapped[datetime] = mapped_column(default=now, onupdate=now)
