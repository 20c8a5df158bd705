"""What an admin does to members: adding, changing a role or a password, signing out and removing."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.access.members import records
from pilothouse.access.members.models import StoredMember
from pilothouse.access.members.passwords import hash_password
from pilothouse.access.members.roles import Role, actions_of
from pilothouse.access.members.schemas import MemberSummary, NewMember, PasswordReset
from pilothouse.access.members.throttle import forget_guesses
from pilothouse.access.platform import Platform
from pilothouse.core.errors import Conflict, Forbidden

REMOVED_JOB = "members.removed"


def require_admin(platform: Platform, caller: Caller, giving: Role | None = None) -> None:
    """`giving` is a role that someone will be able to sign in with."""
    caller.require("manage_settings")
    if not platform.policy.has_members:
        raise Conflict(
            "This console has no members of its own: the app that it is mounted in decides who signs in.",
            code="no_members",
        )
    if giving and caller.key:
        caller.require_scope("approvals:write")
        if not actions_of(giving, platform.settings) <= caller.key.actions:
            raise Forbidden(f"This key has fewer permissions than the role {giving}, so it cannot give that role.")


def create_member(platform: Platform, caller: Caller, new: NewMember) -> MemberSummary:
    require_admin(platform, caller, new.role)
    password_hash = hash_password(new.password) if new.password else None
    member = StoredMember(email=new.email, name=new.name, role=new.role, password_hash=password_hash)
    with records.changing_members_as(platform, caller) as session:
        records.note_member(caller, records.add_member(session, member), new.role)
    forget_guesses(platform.database, member.email)
    return MemberSummary.model_validate(member)


def change_role(platform: Platform, caller: Caller, id_or_email: str, role: Role) -> MemberSummary:
    require_admin(platform, caller, role)
    with records.changing_members_as(platform, caller) as session:
        member = records.find_member(session, id_or_email)
        records.note_member(caller, member, f"{member.role} → {role}")
        if member.role != role:
            _keep_an_admin(session, member)
            member.role = role
            records.withdraw_grants_and_links(session, member)
    return MemberSummary.model_validate(member)


def reset_password(platform: Platform, caller: Caller, id_or_email: str, reset: PasswordReset) -> None:
    require_admin(platform, caller, "admin")
    password_hash = hash_password(reset.password)
    with records.changing_members_as(platform, caller) as session:
        member = records.find_member(session, id_or_email)
        records.note_member(caller, member)
        records.set_password(platform, session, member, password_hash, keep_keys=reset.keep_keys)
    forget_guesses(platform.database, member.email)


def sign_out_everywhere(platform: Platform, caller: Caller, id_or_email: str) -> None:
    require_admin(platform, caller)
    with records.changing_members_as(platform, caller) as session:
        member = records.find_member(session, id_or_email)
        records.note_member(caller, member)
        records.end_sessions(session, member)
        records.withdraw_grants_and_links(session, member)


def remove_member(platform: Platform, caller: Caller, id_or_email: str) -> None:
    require_admin(platform, caller)
    with records.changing_members_as(platform, caller) as session:
        member = records.find_member(session, id_or_email)
        records.note_member(caller, member)
        _keep_an_admin(session, member)
        records.end_sessions(session, member)
        records.withdraw_grants_and_links(session, member)
        records.revoke_keys(platform, session, member)
        platform.jobs.enqueue(session, REMOVED_JOB, member_id=member.id)
        session.delete(member)


def _keep_an_admin(session: Session, leaving: StoredMember) -> None:
    another = select(StoredMember.id).where(StoredMember.role == "admin", StoredMember.id != leaving.id).limit(1)
    if leaving.role == "admin" and not session.scalar(another):
        raise Conflict(f"{leaving.email} is the only admin. Make someone else an admin first.", code="last_admin")
