"""Using a link: to become the first admin, to accept an invitation, or to choose a new password."""

from typing import Any

from sqlalchemy import Row, select
from sqlalchemy.orm import Session
from starlette.requests import Request

from pilothouse.access import tokens
from pilothouse.access.members import records
from pilothouse.access.members.models import MemberLink, StoredMember
from pilothouse.access.members.passwords import hash_password
from pilothouse.access.members.roles import Member
from pilothouse.access.members.schemas import Joining
from pilothouse.access.members.sessions import open_session, require_passwords
from pilothouse.access.members.throttle import forget_guesses
from pilothouse.access.platform import Platform
from pilothouse.core.database import now, table_of
from pilothouse.core.errors import Invalid, Unauthorized
from pilothouse.core.text import storable


def find_link(platform: Platform, token: str) -> Row[Any]:
    live = (MemberLink.digest == tokens.digest(storable(token).strip())) & (MemberLink.expires_at > now())
    with platform.database.across_tenants() as connection:
        link = connection.execute(select(table_of(MemberLink)).where(live)).first()
    if link is None:
        raise _spent()
    return link


def spend_link(session: Session, link: Row[Any]) -> None:
    stored = session.get(MemberLink, link.id)
    has_members = session.connection().scalar(select(table_of(StoredMember).c.id).limit(1))
    if stored is None or (link.purpose == "first_admin" and has_members):
        raise _spent()
    session.delete(stored)
    session.flush()


def join(platform: Platform, request: Request, joining: Joining) -> tuple[Member, str]:
    """The member, and their new session's token."""
    link = find_link(platform, joining.token)
    require_passwords(platform)
    if (email := link.email or joining.email) is None:
        raise Invalid("email: the first admin needs a mail address to sign in with.")
    password_hash = hash_password(joining.password)
    with records.changing_members(platform, link.tenant_id) as session:
        spend_link(session, link)
        if link.purpose == "password":
            member = records.find_member(session, email)
            records.set_password(platform, session, member, password_hash, keep_keys=joining.keep_keys)
        else:
            member = StoredMember(email=email, name=joining.name, role=link.role, password_hash=password_hash)
            records.add_member(session, member)
        signed_in = open_session(platform, session, request, member)
    forget_guesses(platform.database, email)
    return signed_in


def _spent() -> Unauthorized:
    return Unauthorized("This link has been used, has expired or was withdrawn.", code="invalid_link")
