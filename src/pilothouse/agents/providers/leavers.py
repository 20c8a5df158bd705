"""Deletes the personal keys of a member who has been removed, which nobody could see or delete any more."""

from sqlalchemy import select

from pilothouse.access.members.managing import REMOVED_JOB
from pilothouse.access.members.models import AccessChange, StoredMember
from pilothouse.access.platform import Platform
from pilothouse.agents.providers.models import ProviderKey


def register_deleting_leavers_keys(platform: Platform) -> None:
    platform.jobs.register(REMOVED_JOB, lambda tenant_id, job: _delete_keys(platform, tenant_id, **job))
    with_keys = select(AccessChange.tenant_id, AccessChange.member_id).where(
        AccessChange.member_id.in_(select(ProviderKey.user_id)), AccessChange.member_id.not_in(select(StoredMember.id))
    )
    platform.jobs.recover(REMOVED_JOB, with_keys)


def _delete_keys(platform: Platform, tenant_id: str, member_id: str) -> None:
    with platform.database.write(tenant_id) as session:
        for key in session.scalars(select(ProviderKey).filter_by(user_id=member_id)).all():
            session.delete(key)
            platform.vault.delete(session, key.secret_name)
