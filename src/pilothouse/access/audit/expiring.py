"""The one way that an entry is deleted: by the age that the operator set."""

from datetime import timedelta

from sqlalchemy import delete, select

from pilothouse.access.audit.models import AuditEvent, first_id_at
from pilothouse.access.platform import Platform
from pilothouse.core.database import now, table_of

ENTRIES_PER_STEP = 2000


def schedule_expiring_entries(platform: Platform) -> None:
    if kept := platform.settings.audit_retention:
        platform.jobs.schedule("audit.expire", "17 * * * *", lambda: expire_entries(platform, kept))


def expire_entries(platform: Platform, kept: timedelta) -> None:
    oldest_kept = first_id_at(now() - kept)
    with platform.database.across_tenants() as connection:
        tenants = connection.scalars(select(table_of(AuditEvent).c.tenant_id).distinct()).all()
    step = select(AuditEvent.id).where(AuditEvent.id < oldest_kept).order_by(AuditEvent.id).limit(ENTRIES_PER_STEP)
    for tenant_id in tenants:
        while True:
            with platform.database.write(tenant_id) as session:
                if not (ids := session.scalars(step).all()):
                    break
                session.execute(delete(AuditEvent).where(AuditEvent.id <= ids[-1]))
