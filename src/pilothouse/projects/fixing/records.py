"""Finding a fix, and what stands between it and its checkout."""

from sqlalchemy import Exists, exists, select
from sqlalchemy.orm import Session, aliased

from pilothouse.access.platform import Platform
from pilothouse.core.errors import Conflict, NotFound
from pilothouse.core.text import storable
from pilothouse.projects.fixing.models import Fix
from pilothouse.sandboxes.code.models import CodeSession


def find_fix(session: Session, code_session_id: str, sandbox_id: str | None = None) -> Fix:
    """Changes to one are ordered by the lock on its sandbox."""
    fix = session.get(Fix, storable(code_session_id))
    if fix is None or sandbox_id not in (None, fix.sandbox_id):
        raise NotFound("There is no such code session that was started from a fix item.")
    return fix


def has_later_session() -> Exists:
    """For a query of code sessions. One that ended before it began has changed nothing."""
    later = aliased(CodeSession)
    return exists().where(
        later.sandbox_id == CodeSession.sandbox_id,
        later.created_at > CodeSession.created_at,
        later.started_at.is_not(None) | (later.status == "queued"),
    )


def require_current(session: Session, own: CodeSession) -> None:
    if session.scalar(select(CodeSession.id).where(CodeSession.id == own.id, has_later_session())):
        raise Conflict(
            "A later session has worked in this checkout, so this one no longer speaks for it. Try the fix again.",
            code="fix_outdated",
        )


def holds_unseen_work(session: Session, sandbox_id: str) -> bool:
    """A restart runs all that is in the checkout, including what an earlier session left, however that one ended."""
    unseen = select(Fix.code_session_id).where(Fix.sandbox_id == sandbox_id, Fix.needs_review)
    return session.scalar(unseen.limit(1)) is not None


def announce_fix(platform: Platform, session: Session, fix: Fix) -> None:
    platform.events.publish(fix.tenant_id, "fix", fix.code_session_id, fix.status, session=session)
