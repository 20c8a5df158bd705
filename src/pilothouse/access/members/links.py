"""Making the links that work once. The token follows a `#`, so no proxy logs it."""

import logging
from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from pilothouse.access import tokens
from pilothouse.access.audit.occasion import Target, note
from pilothouse.access.caller import Caller
from pilothouse.access.members import records
from pilothouse.access.members.managing import require_admin
from pilothouse.access.members.models import MemberLink, Purpose, StoredMember
from pilothouse.access.members.schemas import CreatedInvitation, Invitation, NewInvitation, NewLink
from pilothouse.access.members.sessions import require_passwords
from pilothouse.access.platform import Platform
from pilothouse.core.database import DEFAULT_TENANT, now
from pilothouse.core.errors import Conflict, NotFound
from pilothouse.core.mail import MailFailed, send_mail

logger = logging.getLogger(__name__)

JOIN_PAGE = "/join"
LIFETIMES: dict[Purpose, timedelta] = {
    "first_admin": timedelta(days=1),
    "invitation": timedelta(days=7),
    "password": timedelta(days=1),
}


def first_admin_link(platform: Platform, base_url: str) -> str | None:
    """A new one each time, for as long as a shared console has no member. They all end when it has one."""
    if platform.policy.is_local or not platform.policy.has_members or not platform.directory.is_empty():
        return None
    with platform.database.write(DEFAULT_TENANT) as session:
        return _add(session, MemberLink(purpose="first_admin", role="admin"), base_url)


def list_invitations(platform: Platform, caller: Caller) -> list[Invitation]:
    caller.require_scope(None)
    pending = select(MemberLink).where(MemberLink.purpose == "invitation", MemberLink.expires_at > now())
    with platform.database.read(caller.tenant_id) as session:
        return [Invitation.model_validate(link) for link in session.scalars(pending.order_by(MemberLink.created_at))]


def invite(platform: Platform, caller: Caller, new: NewInvitation, base_url: str) -> CreatedInvitation:
    """It replaces an earlier invitation of the same address."""
    require_admin(platform, caller, new.role)
    if platform.policy.is_local:
        raise Conflict("Nobody signs in to a local console. `pilothouse users create` makes it a shared one.")
    link = MemberLink(
        purpose="invitation", email=new.email, role=new.role, creator_id=caller.actor_id, created_by=caller.label
    )
    note(caller, Target("invitation", name=new.email), detail=new.role)
    with records.changing_members_as(platform, caller) as session:
        if session.scalar(select(StoredMember.id).filter_by(email=new.email)):
            raise Conflict(f"{new.email} is a member already.", code="already_member")
        url = _add(session, link, base_url)
    text = f"{caller.label or 'An admin'} invites you to Pilothouse at {base_url}, with the role {new.role}."
    mailed = _mail(platform, new.email, "You are invited to Pilothouse", f"{text} Join within 7 days:\n\n{url}\n")
    invitation = Invitation.model_validate(link)
    return CreatedInvitation(invitation=invitation, url=url, expires_at=link.expires_at, mailed=mailed)


def withdraw_invitation(platform: Platform, caller: Caller, invitation_id: str) -> None:
    require_admin(platform, caller)
    with records.changing_members_as(platform, caller) as session:
        link = session.get(MemberLink, invitation_id) if invitation_id.isalnum() else None
        if link is None or link.purpose != "invitation":
            raise NotFound("There is no such invitation. It may have been accepted or withdrawn.")
        note(caller, Target("invitation", link.id, link.email))
        session.delete(link)


def password_link(platform: Platform, caller: Caller, member_id: str, base_url: str) -> NewLink:
    """The old password works until the link is used."""
    require_admin(platform, caller, "admin")
    require_passwords(platform)
    with records.changing_members_as(platform, caller) as session:
        member = records.find_member(session, member_id)
        records.note_member(caller, member)
        made_by = {"creator_id": caller.actor_id, "created_by": caller.label}
        link = MemberLink(purpose="password", email=member.email, role=member.role, **made_by)
        url = _add(session, link, base_url)
    text = f"{caller.label or 'An admin'} made you a link to choose a new password for {base_url}. It works for a day:"
    mailed = _mail(platform, member.email, "Choose a new password for Pilothouse", f"{text}\n\n{url}\n")
    return NewLink(url=url, expires_at=link.expires_at, mailed=mailed)


def _add(session: Session, link: MemberLink, base_url: str) -> str:
    token = tokens.new_token()
    link.digest, link.expires_at = tokens.digest(token), now() + LIFETIMES[link.purpose]
    session.execute(delete(MemberLink).where(MemberLink.expires_at <= now()))
    if link.email:
        session.execute(delete(MemberLink).filter_by(email=link.email))
    session.add(link)
    return f"{base_url}{JOIN_PAGE}#{token}"


def _mail(platform: Platform, to: str, subject: str, text: str) -> bool:
    if not platform.settings.smtp_url:
        return False
    try:
        return not send_mail(platform.settings, [to], subject, text)
    except MailFailed as failure:  # The admin has the link, and can pass it on.
        logger.warning("A link could not be mailed. %s", failure.message)
        return False
