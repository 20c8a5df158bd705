"""Who is in the caller's organization: the console's own members, or those that the host names."""

import logging

from sqlalchemy import select

from pilothouse.access.actors import field_of, id_of
from pilothouse.access.caller import Caller
from pilothouse.access.members.models import StoredMember
from pilothouse.access.members.schemas import MemberList, MemberSummary
from pilothouse.access.platform import Platform
from pilothouse.core.text import storable

logger = logging.getLogger(__name__)


def list_members(platform: Platform, caller: Caller) -> MemberList:
    caller.require_scope(None)
    if not platform.policy.has_members:
        return MemberList(members=_of_host(platform, caller), invite_url=platform.settings.member_invite_url)
    with platform.database.read(caller.tenant_id) as session:
        members = session.scalars(select(StoredMember).order_by(StoredMember.created_at))
        return MemberList(members=[_summary(member) for member in members], invite_url=None)


def _of_host(platform: Platform, caller: Caller) -> list[MemberSummary]:
    if resolver := platform.hooks.members_resolver:
        try:
            return [_summary(member) for member in resolver(caller.tenant_id)]
        except Exception:
            logger.exception("members_resolver raised, so only the signed-in user is listed.")
    return [] if caller.actor is None else [_summary(caller.actor)]


def _summary(user: object) -> MemberSummary:
    """These four fields and no more, whatever else the host's user holds."""
    name, email, role = (_field(user, field) for field in ("name", "email", "role"))
    return MemberSummary(id=id_of(user), name=name or _field(user, "username"), email=email, role=role)


def _field(user: object, name: str) -> str | None:
    value = field_of(user, name)
    return None if value is None else storable(str(getattr(value, "value", value)))  # A role may be an enum.
