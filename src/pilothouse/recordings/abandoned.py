"""A tab that closes or crashes cannot end its visit's recording, so the server does."""

from datetime import timedelta

from sqlalchemy import or_, select

from pilothouse.access.platform import Platform
from pilothouse.core.database import now, table_of
from pilothouse.recordings.models import Recording
from pilothouse.recordings.storing import end_recording

LONGEST_SILENCE = timedelta(minutes=15)


def schedule_ending_visits(platform: Platform) -> None:
    platform.jobs.schedule("recordings.abandoned", "*/5 * * * *", lambda: end_abandoned_visits(platform))


def end_abandoned_visits(platform: Platform) -> None:
    """An agent's recording ends with its run, and one with an ingest token lasts as long as the token was promised."""
    columns = table_of(Recording).c
    query = select(columns.tenant_id, columns.id).where(
        columns.status == "recording",
        columns.source == "dashboard",
        columns.last_activity_at < now() - LONGEST_SILENCE,
        or_(columns.token_expires_at.is_(None), columns.token_expires_at <= now()),
    )
    with platform.database.across_tenants() as connection:
        abandoned = connection.execute(query).all()
    for tenant_id, recording_id in abandoned:
        end_recording(platform, tenant_id, recording_id)
