"""Pages of the audit log, newest first."""

from collections.abc import Iterator
from datetime import timedelta

from sqlalchemy import ColumnElement, or_, select

from pilothouse.access.audit.models import AuditEvent, first_id_at
from pilothouse.access.audit.schemas import AuditLogEntry, AuditLogPage, AuditLogQuery
from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.core.database import now
from pilothouse.core.errors import Invalid

MOST_WORDS = 10
_WHO = (AuditEvent.actor_id, AuditEvent.actor_name, AuditEvent.key_id, AuditEvent.key_name)
_ON_WHAT = (AuditEvent.target_id, AuditEvent.target_name)
_SEARCHED = (*_WHO, *_ON_WHAT, AuditEvent.operation, AuditEvent.actions, AuditEvent.address, AuditEvent.detail)


def read_log(platform: Platform, caller: Caller, query: AuditLogQuery) -> AuditLogPage:
    caller.require("manage_settings")
    newest_first = select(AuditEvent).where(*_conditions(query)).order_by(AuditEvent.id.desc())
    with platform.database.read(caller.tenant_id) as session:
        found = session.scalars(newest_first.limit(query.per_page + 1)).all()
    entries = [AuditLogEntry.model_validate(entry) for entry in found[: query.per_page]]
    return AuditLogPage(entries=entries, next_before=entries[-1].id if len(found) > len(entries) else None)


def _conditions(query: AuditLogQuery) -> Iterator[ColumnElement[bool]]:
    if len(words := (query.q or "").split()) > MOST_WORDS:
        raise Invalid(f"Search for at most {MOST_WORDS} words.")
    for word in words:
        yield or_(*(column.icontains(word, autoescape=True) for column in _SEARCHED))
    for columns, value in (
        (_WHO, query.actor),
        (_ON_WHAT, query.target),
        ([AuditEvent.operation], query.operation),
        ([AuditEvent.outcome], query.outcome),
        ([AuditEvent.door], query.door),
    ):
        if value:
            yield or_(*(column == value for column in columns))
    if query.action:
        yield AuditEvent.actions.contains(query.action, autoescape=True)
    if query.minutes:
        yield AuditEvent.id >= first_id_at(now() - timedelta(minutes=query.minutes))
    if query.since:
        yield AuditEvent.id >= first_id_at(query.since)
    if query.until:
        yield AuditEvent.id < first_id_at(query.until)
    if query.before:
        yield AuditEvent.id < query.before
