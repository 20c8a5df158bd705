"""Changes to members' rows that several operations share. Each runs in its caller's transaction."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from pilothouse.access.audit.occasion import Target, note
from pilothouse.access.caller import Caller
from pilothouse.access.members.models import AccessChange, MemberLink, MemberSession, StoredMember
from pilothouse.access.members.roles import Member
from pilothouse.access.models import ApiKey
from pilothouse.access.platform import Platform
from pilothouse.core.database import after_commit, now, table_of
from pilothouse.core.engines import take_turn
from pilothouse.core.errors import Conflict, Forbidden, NotFound
from pilothouse.core.text import storable


@contextmanager
def changing_members(platform: Platform, tenant_id: str) -> Iterator[Session]:
    """One change at a time, so that two admins cannot remove each other, nor two people use one link."""
    with platform.database.write(tenant_id) as session:
        take_turn(session.connection(), "members")
        after_commit(session, platform.directory.forget_all)
        after_commit(session, platform.keyring.forget_all)
        yield session
        platform.events.publish(tenant_id, "members", session=session)


@contextmanager
def changing_members_as(platform: Platform, caller: Caller) -> Iterator[Session]:
    with changing_members(platform, caller.tenant_id) as session:
        confirm_access(session, caller)
        yield session


def confirm_access(session: Session, caller: Caller) -> None:
    """For a write that gives access. The caller was let in as their request began, and may have lost their own since.

    Without it, a request that is under way would let an admin undo their own demotion or removal.
    """
    take_turn(session.connection(), "members")
    me, key_id = caller.actor, caller.key and caller.key.id
    needed = [select(ApiKey.id).filter_by(id=key_id)] if key_id else []
    if isinstance(me, Member):
        needed.append(select(StoredMember.id).filter_by(id=me.id, role=me.role))
        if me.session_id:
            needed.append(select(MemberSession.id).filter_by(id=me.session_id))
    if not all(session.scalar(row) for row in needed):
        raise Forbidden("Your access changed during this request, so nothing was done.", code="access_changed")


def find_member(session: Session, id_or_email: str) -> StoredMember:
    wanted = storable(id_or_email).strip().lower()
    member = session.scalar(select(StoredMember).where((StoredMember.id == wanted) | (StoredMember.email == wanted)))
    if member is None:
        raise NotFound("There is no such member. They may have been removed.")
    return member


def note_member(caller: Caller, member: StoredMember, detail: str | None = None) -> None:
    """For the audit log."""
    note(caller, Target("member", member.id, member.email), detail=detail)


def add_member(session: Session, member: StoredMember) -> StoredMember:
    members, links = table_of(StoredMember), table_of(MemberLink)
    connection = session.connection()  # For rows of every tenant.
    if connection.scalar(select(members.c.id).where(members.c.email == member.email)):
        raise Conflict(f"{member.email} is a member of this console already.", code="already_member")
    connection.execute(delete(links).where(links.c.purpose == "first_admin"))
    session.execute(delete(MemberLink).filter_by(email=member.email))
    session.add(member)
    session.flush()
    return member


def set_password(
    platform: Platform, session: Session, member: StoredMember, password_hash: str, *, keep_keys: bool
) -> None:
    """Ends whatever someone who knew the old one could have left themselves. Traces go on arriving."""
    member.password_hash = password_hash
    end_sessions(session, member)
    withdraw_grants_and_links(session, member)
    if not keep_keys:
        revoke_keys(platform, session, member, spare_ingest=True)


def end_sessions(session: Session, member: StoredMember) -> None:
    session.execute(delete(MemberSession).filter_by(member_id=member.id))


def withdraw_grants_and_links(session: Session, member: StoredMember) -> None:
    """Both the links that they made and those made for them, which would now give more than they did."""
    session.merge(AccessChange(tenant_id=member.tenant_id, member_id=member.id, at=now()))
    session.execute(delete(MemberLink).where((MemberLink.creator_id == member.id) | (MemberLink.email == member.email)))


def revoke_keys(platform: Platform, session: Session, member: StoredMember, *, spare_ingest: bool = False) -> None:
    for key in session.scalars(select(ApiKey).filter_by(creator_id=member.id)).all():
        if not (spare_ingest and key.scopes == ["traces:write"]):
            session.delete(key)
            platform.events.publish(member.tenant_id, "api_keys", key.id, "revoked", session=session)
