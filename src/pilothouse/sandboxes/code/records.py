"""Finding code sessions, and the one way that they finish."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.platform import Platform
from pilothouse.core.database import now
from pilothouse.core.errors import NotFound
from pilothouse.sandboxes.code.models import CodeSession
from pilothouse.sandboxes.feature import Sandboxes
from pilothouse.sandboxes.models import Sandbox


def find_code_session(session: Session, sandbox_id: str, code_session_id: str) -> CodeSession:
    """To change one, lock its sandbox first."""
    found = session.get(CodeSession, code_session_id) if code_session_id.isalnum() else None
    if found is None or found.sandbox_id != sandbox_id:
        raise NotFound("There is no such code session.")
    return found


def active_code_session(session: Session, sandbox_id: str) -> CodeSession | None:
    """One that was cancelled counts until its process has gone."""
    unfinished = select(CodeSession).where(CodeSession.sandbox_id == sandbox_id, CodeSession.finished_at.is_(None))
    return session.scalars(unfinished).first()


def cancel(
    sandboxes: Sandboxes, session: Session, sandbox: Sandbox, code_session: CodeSession, reason: str | None = None
) -> None:
    """The job that runs it sees this, stops the CLI and finishes it."""
    if code_session.status not in ("queued", "running"):
        return
    code_session.status, code_session.error_message = "cancelled", reason
    if code_session.started_at is None:
        finish(sandboxes, session, sandbox, code_session)
    else:
        announce_code(sandboxes.platform, session, code_session)


def finish(sandboxes: Sandboxes, session: Session, sandbox: Sandbox, code_session: CodeSession) -> None:
    code_session.finished_at = now()
    for callback in sandboxes.after_code_session:
        callback(session, sandbox, code_session)
    announce_code(sandboxes.platform, session, code_session)


def announce_code(platform: Platform, session: Session, code_session: CodeSession) -> None:
    status = code_session.status
    platform.events.publish(code_session.tenant_id, "code_session", code_session.id, status, session=session)
