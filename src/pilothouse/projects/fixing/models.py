from datetime import datetime
from typing import Any

from sqlalchemy import JSON, ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from pilothouse.core.database import Base, now
from pilothouse.evaluations.models import Evaluation
from pilothouse.scoring.report import FixItem


class RepositoryLink(Base):
    """Where the code of an evaluation's agent is."""

    __tablename__ = "pilothouse_evaluation_repositories"

    evaluation_id: Mapped[str] = mapped_column(ForeignKey(Evaluation.id, ondelete="CASCADE"), primary_key=True)
    repository: Mapped[str]
    ref: Mapped[str | None]


class Fix(Base):
    """One code session's attempt at one fix item. It outlasts its evaluation, as what it did to a checkout does."""

    __tablename__ = "pilothouse_fixes"
    __table_args__ = (Index("ix_pilothouse_fixes_run", "run_id"), Index("ix_pilothouse_fixes_sandbox", "sandbox_id"))

    code_session_id: Mapped[str] = mapped_column(primary_key=True)
    sandbox_id: Mapped[str]
    evaluation_id: Mapped[str]
    # The run that found the fault.
    run_id: Mapped[str]
    item: Mapped[dict[str, Any]] = mapped_column(JSON)
    # The first attempt's, which each later one starts from.
    brief: Mapped[str]
    previous_code_session_id: Mapped[str | None]
    # A `FixStatus`.
    status: Mapped[str] = mapped_column(default="implementing")
    error_message: Mapped[str | None]
    # Text from outside the team was in its brief, and no person has seen the checkout since.
    needs_review: Mapped[bool]
    # The `fingerprints` of the changed files as the app was restarted on them.
    verified_files: Mapped[dict[str, str]] = mapped_column(JSON, default=dict)
    verification_run_id: Mapped[str | None]
    full_run_id: Mapped[str | None]
    actor_id: Mapped[str | None]
    actor_name: Mapped[str | None]
    # The user whom the next replays act for, if that is plain data, until they have started.
    sealed_actor: Mapped[bytes | None]
    created_at: Mapped[datetime] = mapped_column(default=now)

    @property
    def fix_item(self) -> FixItem:
        return FixItem.model_validate(self.item)
