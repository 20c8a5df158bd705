from datetime import datetime
from typing import Any

from sqlalchemy import JSON, ForeignKey, Index, PrimaryKeyConstraint
from sqlalchemy.orm import Mapped, mapped_column

from pilothouse.core.database import Base, new_id, now
from pilothouse.evaluations.models import Evaluation
from pilothouse.projects.models import Project
from pilothouse.recordings.models import Recording

WALKING = ("pending", "running")


class Exploration(Base):
    """It belongs to a project, or else to an evaluation."""

    __tablename__ = "pilothouse_explorations"
    __table_args__ = (Index("ix_pilothouse_explorations_recent", "tenant_id", "created_at"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    project_id: Mapped[str | None] = mapped_column(ForeignKey(Project.id, ondelete="CASCADE"), index=True)
    evaluation_id: Mapped[str | None] = mapped_column(ForeignKey(Evaluation.id, ondelete="CASCADE"), index=True)
    # "explorer", or "external" for a submission.
    source: Mapped[str]
    # "pending", "running", "review", "closed" or "failed".
    status: Mapped[str] = mapped_column(default="pending")
    # Each has `minutes`, `steps` and `cost`.
    budget: Mapped[dict[str, Any]] = mapped_column(JSON, default=dict)
    usage: Mapped[dict[str, Any]] = mapped_column(JSON, default=dict)
    stop_reason: Mapped[str | None]
    summary: Mapped[str | None]
    error_message: Mapped[str | None]
    sandbox_id: Mapped[str | None]
    run_id: Mapped[str | None]
    recording_id: Mapped[str | None] = mapped_column(ForeignKey(Recording.id, ondelete="SET NULL"), index=True)
    actor_id: Mapped[str | None]
    actor_name: Mapped[str | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]


class StoredCandidate(Base):
    __tablename__ = "pilothouse_exploration_candidates"
    __table_args__ = (PrimaryKeyConstraint("exploration_id", "id"),)

    exploration_id: Mapped[str] = mapped_column(ForeignKey(Exploration.id, ondelete="CASCADE"))
    # From 1, within its exploration.
    id: Mapped[int] = mapped_column(autoincrement=False)
    # "proposed", "accepted" or "rejected".
    state: Mapped[str] = mapped_column(default="proposed")
    # "answerable", "needs_tool" or "unverified".
    verdict: Mapped[str]
    missing_tools: Mapped[list[str]] = mapped_column(JSON)
    # Of its text and provenance, as JSON.
    byte_size: Mapped[int]
    # The scenario that accepting it wrote.
    scenario_id: Mapped[str | None]
    prompt: Mapped[str]
    group: Mapped[str | None]
    notes: Mapped[str | None]
    expectations: Mapped[dict[str, list[str]]] = mapped_column(JSON)
    provenance: Mapped[dict[str, Any]] = mapped_column(JSON)

    @property
    def key(self) -> str:
        return f"x{self.exploration_id}_{self.id}"
