from datetime import datetime
from typing import Any
from urllib.parse import quote

from sqlalchemy import JSON, Index
from sqlalchemy.orm import Mapped, mapped_column

from pilothouse.core.database import Base, new_id, now

UNDER_WAY = ("queued", "running")


class PullRequest(Base):
    """A branch that the console publishes, its pull request once it has one, and how the last publish went."""

    __tablename__ = "pilothouse_pull_requests"
    __table_args__ = (Index("ix_pilothouse_pull_requests_of", "tenant_id", "subject", "created_at"),)

    id: Mapped[str] = mapped_column(primary_key=True, default=new_id)
    subject: Mapped[str]
    # The one that published last.
    sandbox_id: Mapped[str]
    code_session_id: Mapped[str | None]
    repository: Mapped[str]
    repository_url: Mapped[str]
    branch: Mapped[str]
    base_branch: Mapped[str]
    title: Mapped[str]
    body: Mapped[str]

    # One of UNDER_WAY, "published" or "failed".
    status: Mapped[str]
    operation: Mapped[str]
    # New for each publish, so that a job which was given up as stalled can record nothing.
    attempt: Mapped[str]
    # For the job: the files' digests, the commit's message and the terms.
    request: Mapped[dict[str, Any]] = mapped_column(JSON, default=dict)
    sealed_publisher: Mapped[bytes | None]
    actor_id: Mapped[str | None]
    error_code: Mapped[str | None]
    error_message: Mapped[str | None]

    # The branch's commit is `base_commit` with `files` on top, as {path: digest}. None until there is a branch.
    head_commit: Mapped[str | None]
    base_commit: Mapped[str | None]
    files: Mapped[dict[str, str]] = mapped_column(JSON, default=dict)
    # Noted before the branch is moved to it, so that it is known as ours even if GitHub's reply is lost.
    pending_commit: Mapped[str | None]

    number: Mapped[int | None]
    url: Mapped[str | None]
    state: Mapped[str | None]
    state_read_at: Mapped[datetime | None]
    created_at: Mapped[datetime] = mapped_column(default=now)
    moved_at: Mapped[datetime] = mapped_column(default=now)

    @property
    def compare_url(self) -> str | None:
        return self.head_commit and f"{self.repository_url}/compare/{quote(self.base_branch)}...{quote(self.branch)}"

    @property
    def paths(self) -> list[str]:
        return sorted(self.files)
