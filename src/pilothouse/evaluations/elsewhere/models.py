from sqlalchemy import JSON, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from pilothouse.agents.models import Agent
from pilothouse.core.database import Base


class SavedTarget(Base):
    """An agent's HTTP endpoint, with any credential masked. The whole of it is in the vault."""

    __tablename__ = "pilothouse_agent_targets"

    agent_id: Mapped[str] = mapped_column(ForeignKey(Agent.id, ondelete="CASCADE"), primary_key=True)
    url: Mapped[str]
    header_names: Mapped[list[str]] = mapped_column(JSON)

    @property
    def secret_name(self) -> str:
        """Deleting an agent deletes the secrets under its id."""
        return f"agents/{self.agent_id}/target"
