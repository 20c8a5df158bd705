"""What members do to their own account. It takes their session, and no permission."""

from sqlalchemy import ColumnElement, delete, select
from starlette.requests import Request

from pilothouse.access.audit.occasion import Target, note
from pilothouse.access.caller import Caller
from pilothouse.access.members import records
from pilothouse.access.members.models import MemberSession
from pilothouse.access.members.passwords import hash_password
from pilothouse.access.members.roles import Member
from pilothouse.access.members.schemas import MemberSummary, OwnAccount, PasswordChange, SessionSummary
from pilothouse.access.members.sessions import address_of, open_session, require_passwords
from pilothouse.access.members.throttle import check_guess
from pilothouse.access.platform import Platform
from pilothouse.core.database import now
from pilothouse.core.errors import Invalid, NotFound


def signed_in_member(caller: Caller) -> Member | None:
    return caller.actor if isinstance(caller.actor, Member) and caller.key is None else None


def read_account(platform: Platform, caller: Caller) -> OwnAccount:
    me = _me(caller)
    live = select(MemberSession).where(MemberSession.member_id == me.id, MemberSession.expires_at > now())
    with platform.database.read(me.tenant_id) as session:
        member = records.find_member(session, me.id)
        sessions = [
            SessionSummary.model_validate(vars(each) | {"is_current": each.id == me.session_id})
            for each in session.scalars(live.order_by(MemberSession.last_seen_at.desc()))
        ]
    has_password = platform.settings.password_sign_in and member.password_hash is not None
    return OwnAccount(member=MemberSummary.model_validate(member), has_password=has_password, sessions=sessions)


def rename(platform: Platform, caller: Caller, name: str) -> MemberSummary:
    me = _me(caller)
    with records.changing_members(platform, me.tenant_id) as session:
        member = records.find_member(session, me.id)
        member.name = name
        records.note_member(caller, member)
    return MemberSummary.model_validate(member)


def change_password(platform: Platform, caller: Caller, request: Request, change: PasswordChange) -> str:
    """The token of the one session that they have afterwards."""
    me = _me(caller)
    require_passwords(platform)
    with platform.database.read(me.tenant_id) as session:
        old_hash = records.find_member(session, me.id).password_hash
    if check_guess(platform.database, me.email, address_of(request), change.current_password, old_hash):
        new_hash = hash_password(change.password)
        with records.changing_members(platform, me.tenant_id) as session:
            member = records.find_member(session, me.id)
            if member.password_hash == old_hash:  # An admin's reset meanwhile must stand.
                records.set_password(platform, session, member, new_hash, keep_keys=change.keep_keys)
                return open_session(platform, session, request, member)[1]
    raise Invalid("The current password is wrong.", code="invalid_credentials")


def sign_out(platform: Platform, caller: Caller) -> None:
    _end(platform, caller, MemberSession.id == _me(caller).session_id)


def end_other_sessions(platform: Platform, caller: Caller) -> None:
    _end(platform, caller, MemberSession.id != _me(caller).session_id)


def end_session(platform: Platform, caller: Caller, session_id: str) -> None:
    if not (session_id.isalnum() and _end(platform, caller, MemberSession.id == session_id)):
        raise NotFound("You have no such session. It may have ended already.")


def _end(platform: Platform, caller: Caller, which: ColumnElement[bool]) -> bool:
    me = _me(caller)
    with records.changing_members(platform, me.tenant_id) as session:
        note(caller, Target("member", me.id, me.email))
        ending = delete(MemberSession).where(MemberSession.member_id == me.id, which).returning(MemberSession.id)
        return bool(session.scalars(ending).all())


def _me(caller: Caller) -> Member:
    if (member := signed_in_member(caller)) is None:
        raise NotFound("Only a member who has signed in to this console has an account here.", code="no_account")
    return member
