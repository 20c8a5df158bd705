"""Finding pull requests, and recording how a publish goes."""

from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.platform import Platform
from pilothouse.core.database import now
from pilothouse.sandboxes.feature import Sandboxes
from pilothouse.sandboxes.publishing.models import UNDER_WAY, PullRequest

STALLED_AFTER = timedelta(minutes=15)
STALLED = "The publish did not move for 15 minutes, so it was given up. Check that a worker runs, and publish again."


def latest_of(session: Session, subject: str, *, with_branch: bool = False, lock: bool = False) -> PullRequest | None:
    query = select(PullRequest).where(PullRequest.subject == subject)
    if with_branch:
        query = query.where(PullRequest.head_commit.is_not(None))
    query = query.order_by(PullRequest.moved_at.desc(), PullRequest.id.desc()).limit(1)
    return session.scalar(query.with_for_update() if lock else query)


def has_stalled(pull_request: PullRequest) -> bool:
    return pull_request.status in UNDER_WAY and now() - pull_request.moved_at > STALLED_AFTER


def fail_if_stalled(platform: Platform, session: Session, subject: str) -> PullRequest | None:
    """Gives the latest, which is the only one that can be under way."""
    if (latest := latest_of(session, subject, lock=True)) and has_stalled(latest):
        move(platform, session, latest, "failed", error_code="stalled", error_message=STALLED)
    return latest


def note_state(sandboxes: Sandboxes, session: Session, pull_request: PullRequest, state: str) -> None:
    pull_request.state_read_at = now()
    if state != pull_request.state:
        pull_request.state = state
        for follow in sandboxes.after_pull_request_state:
            follow(session, pull_request)


def move(platform: Platform, session: Session, pull_request: PullRequest, status: str, **changes: object) -> None:
    is_news = status != pull_request.status or "head_commit" in changes
    if status not in UNDER_WAY:
        changes |= {"request": {}, "sealed_publisher": None}
    for name, value in (changes | {"status": status, "moved_at": now()}).items():
        setattr(pull_request, name, value)
    if is_news:
        platform.events.publish(pull_request.tenant_id, "pull_request", pull_request.id, status, session=session)
