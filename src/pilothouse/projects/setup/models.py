from sqlalchemy import JSON, ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from pilothouse.core.database import Base
from pilothouse.projects.models import Project


class ProjectSetup(Base):
    """It changes under its project's lock."""

    __tablename__ = "pilothouse_project_setups"

    project_id: Mapped[str] = mapped_column(ForeignKey(Project.id, ondelete="CASCADE"), primary_key=True)
    auto: Mapped[bool]
    # Since a boot last succeeded.
    automatic_runs: Mapped[int]
    # The failed boot that the last run was started for, so that a job that runs twice starts one.
    failure: Mapped[str | None]
    # Why the last failed boot started none.
    skipped_because: Mapped[str | None]
    # The rest is of the last run.
    run_id: Mapped[str | None] = mapped_column(index=True)
    may_boot: Mapped[bool]
    has_retried: Mapped[bool]
    # The variable that each call of `request_secret` asks for, by the call's id.
    asked: Mapped[dict[str, str]] = mapped_column(JSON)
