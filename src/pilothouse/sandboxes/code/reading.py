"""Code sessions as a caller sees them."""

from collections.abc import Iterable

from sqlalchemy import select
from sqlalchemy.orm import defer

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.sandboxes.code.availability import runner_states
from pilothouse.sandboxes.code.models import CodeEvent, CodeSession
from pilothouse.sandboxes.code.records import find_code_session
from pilothouse.sandboxes.code.schemas import (
    CodeSessionDetail,
    CodeSessionList,
    CodeSessionReply,
    CodeSessionRow,
    TranscriptEntry,
)
from pilothouse.sandboxes.code.streams import Event, entries_of
from pilothouse.sandboxes.feature import Sandboxes
from pilothouse.sandboxes.reading import read_sandbox
from pilothouse.sandboxes.records import may_read_code, sandbox_to_command

PREVIEW, MOST_LISTED = 300, 200


def code_session_row(code_session: CodeSession, *, shows_code: bool) -> CodeSessionRow:
    texts = {"prompt": code_session.prompt[:PREVIEW]} if shows_code else dict.fromkeys(("prompt", "error_message"))
    return CodeSessionRow.model_validate(code_session).model_copy(update=texts)


def list_code_sessions(sandboxes: Sandboxes, caller: Caller, sandbox_id: str) -> CodeSessionList:
    sandbox = read_sandbox(sandboxes, caller, sandbox_id)
    shows_code = may_read_code(caller, sandbox)
    query = select(CodeSession).where(CodeSession.sandbox_id == sandbox_id).options(defer(CodeSession.diff))
    with sandboxes.platform.database.read(caller.tenant_id) as session:
        found = session.scalars(query.order_by(CodeSession.created_at.desc()).limit(MOST_LISTED))
        rows = [code_session_row(each, shows_code=shows_code) for each in found]
    return CodeSessionList(code_sessions=rows, runners=runner_states(sandboxes, caller, sandbox))


def read_code_session(
    platform: Platform, caller: Caller, sandbox_id: str, code_session_id: str, after: int
) -> CodeSessionReply:
    """Its events and its diff hold the repository's code, so they take what a preview of the checkout does."""
    sandbox_to_command(platform, caller, sandbox_id)
    with platform.database.read(caller.tenant_id) as session:
        code_session = find_code_session(session, sandbox_id, code_session_id)
    return code_session_reply(platform, code_session, after)


def code_session_reply(platform: Platform, code_session: CodeSession, after: int = 0) -> CodeSessionReply:
    """`event_count` is the next `after`."""
    detail = CodeSessionDetail.model_validate(code_session)
    detail.events_offset = min(after, detail.event_count)
    query = select(CodeEvent.body).where(
        CodeEvent.code_session_id == detail.id, CodeEvent.number.between(detail.events_offset, detail.event_count - 1)
    )
    with platform.database.read(code_session.tenant_id) as session:
        detail.events = list(session.scalars(query.order_by(CodeEvent.number)))
    detail.transcript = _transcript(detail.events, f"/{code_session.sandbox_id}/app/")
    return CodeSessionReply(code_session=detail)


def _transcript(events: Iterable[Event], checkout: str) -> list[TranscriptEntry]:
    entries = [entry for event in events for entry in entries_of(event)]
    for entry in entries:
        if entry.kind == "call" and entry.text.startswith("/") and entry.name not in ("Bash", "Command"):
            entry.text = ", ".join(path.rpartition(checkout)[2] for path in entry.text.split(", "))
    return entries
