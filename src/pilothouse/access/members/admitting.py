"""Which member a person whom the OpenID provider vouches for is, or may become."""

from typing import Any

from sqlalchemy import Row, select
from starlette.requests import Request

from pilothouse.access.members import records
from pilothouse.access.members.joining import find_link, spend_link
from pilothouse.access.members.models import MemberLink, StoredMember
from pilothouse.access.members.oidc import Person
from pilothouse.access.members.roles import Member, Role
from pilothouse.access.members.schemas import MAIL_ADDRESS
from pilothouse.access.members.sessions import open_session
from pilothouse.access.platform import Platform
from pilothouse.core.database import DEFAULT_TENANT, now
from pilothouse.core.errors import Forbidden


def admit(platform: Platform, request: Request, person: Person, link_token: str | None) -> tuple[Member, str]:
    """The member, and their new session's token."""
    known = platform.directory.find(StoredMember.identity == person.identity)
    known = known or _by_email(platform, person)
    if known is None:
        return _join(platform, request, person, find_link(platform, link_token) if link_token else None)
    with records.changing_members(platform, known.tenant_id) as session:
        member = records.find_member(session, known.id)
        member.identity, member.name = person.identity, member.name or person.name
        return open_session(platform, session, request, member)


def _by_email(platform: Platform, person: Person) -> Row[Any] | None:
    email = _verified_email(platform, person)
    if (member := platform.directory.find(StoredMember.email == email)) is None:
        return None
    if (member.identity or "").startswith(f"{person.issuer} "):
        raise Forbidden(f"{email} signs in here with another account of the provider. Ask an admin to invite you anew.")
    # Any tenant's admin can claim an address by inviting it and following the link, and would then share the account.
    if platform.settings.multi_tenant and member.password_hash is not None:
        raise Forbidden(f"{email} signs in here with a password.")
    return member


def _join(platform: Platform, request: Request, person: Person, link: Row[Any] | None) -> tuple[Member, str]:
    email = _verified_email(platform, person)
    if link and link.email not in (None, email):
        raise Forbidden(f"This link is for {link.email}, and you signed in as {email}.", code="not_invited")
    role = link.role if link else _role_without_link(platform, email)
    with records.changing_members(platform, link.tenant_id if link else DEFAULT_TENANT) as session:
        if link:
            spend_link(session, link)
        member = StoredMember(email=email, name=person.name, role=role, identity=person.identity)
        return open_session(platform, session, request, records.add_member(session, member))


def _role_without_link(platform: Platform, email: str) -> Role:
    settings = platform.settings
    if not settings.multi_tenant:
        invited = select(MemberLink.role).filter_by(purpose="invitation", email=email)
        with platform.database.read(DEFAULT_TENANT) as session:
            if role := session.scalar(invited.where(MemberLink.expires_at > now())):
                return role
        # Before the first admin, a newcomer would end the link that makes one.
        if email.rpartition("@")[2] in settings.oidc_allowed_domains and not platform.directory.is_empty():
            return settings.oidc_role
    raise Forbidden(f"{email} is not a member of this console. Ask an admin for an invitation.", code="not_invited")


def _verified_email(platform: Platform, person: Person) -> str:
    email = person.verified_email
    if not (email and MAIL_ADDRESS.fullmatch(email) and email.isprintable()):
        raise Forbidden(
            f"{platform.settings.oidc_name} gave no verified mail address for you. Verify it there, and try again.",
            code="email_not_verified",
        )
    return email
