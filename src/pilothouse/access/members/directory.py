"""Finds a member before their tenant is known: by id, by mail address, by identity or by a session's token."""

import time
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Any

from sqlalchemy import ColumnElement, Row, bindparam, select, update

from pilothouse.access import tokens
from pilothouse.access.members.models import MemberSession, StoredMember
from pilothouse.access.members.roles import Member, actions_of
from pilothouse.core.database import Database, now, table_of
from pilothouse.core.errors import Overloaded
from pilothouse.core.settings import Settings

TRUSTED_SECONDS = 1.0  # So keys follow a change that another process made within this long.
LAST_SEEN_PRECISION = timedelta(minutes=5)

_MEMBERS, _SESSIONS = table_of(StoredMember), table_of(MemberSession)
_BY_IDS = select(_MEMBERS).where(_MEMBERS.c.id.in_(bindparam("ids", expanding=True)))
# Built once, since every request of a page waits for it.
_BY_SESSION = (
    select(_MEMBERS, _SESSIONS.c.id.label("session_id"), _SESSIONS.c.last_seen_at, _SESSIONS.c.expires_at)
    .join_from(_SESSIONS, _MEMBERS)
    .where(_SESSIONS.c.digest == bindparam("digest"))
)


class Directory:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings
        self._known: dict[str, tuple[Member, float]] = {}

    def recall(self, member_id: str) -> Member | None:
        """Never blocks."""
        member, trusted_until = self._known.get(member_id, (None, 0.0))
        return member if trusted_until > time.monotonic() else None

    def look_up(self, member_id: str) -> Member | None:
        return next(iter(self.refresh({member_id})), None)

    def refresh(self, member_ids: set[str]) -> list[Member]:
        if not member_ids:
            return []
        # If a member changes meanwhile, what is found here goes into a memory that has been thrown away.
        known, until = self._known, time.monotonic() + TRUSTED_SECONDS
        with self._database.across_tenants() as connection:
            members = [self.as_member(row) for row in connection.execute(_BY_IDS, {"ids": list(member_ids)})]
        known.update({member.id: (member, until) for member in members})
        return members

    def forget_all(self) -> None:
        self._known = {}

    def find(self, *conditions: ColumnElement[bool]) -> Row[Any] | None:
        with self._database.across_tenants() as connection:
            return connection.execute(select(_MEMBERS).where(*conditions).limit(1)).first()

    def is_empty(self) -> bool:
        return self.find() is None

    def of_session(self, token: str) -> Member | None:
        """Never from memory, so that a session that one server ends has ended on all."""
        with self._database.across_tenants() as connection:
            row = connection.execute(_BY_SESSION, {"digest": tokens.digest(token)}).first()
        if row is None or row.expires_at <= now():
            return None
        if now() - row.last_seen_at > LAST_SEEN_PRECISION:
            with suppress(Overloaded), self._database.write(row.tenant_id) as session:
                session.execute(update(MemberSession).filter_by(id=row.session_id).values(last_seen_at=now()))
        return replace(self.as_member(row), session_id=row.session_id)

    def as_member(self, row: Row[Any] | StoredMember) -> Member:
        return Member(row.id, row.tenant_id, row.email, row.name, row.role, actions_of(row.role, self._settings))
