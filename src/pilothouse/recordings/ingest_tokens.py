"""A token that lets its holder add events to one recording, and do nothing else."""

from datetime import timedelta

from sqlalchemy import select

from pilothouse.access import tokens
from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.core.database import now, table_of
from pilothouse.core.errors import Unauthorized
from pilothouse.core.text import storable
from pilothouse.recordings.models import Recording
from pilothouse.recordings.permission import require_managing
from pilothouse.recordings.reading import find_recording
from pilothouse.recordings.schemas import IngestToken, NewIngestToken
from pilothouse.recordings.storing import require_open

_RECORDINGS = table_of(Recording)


def issue_ingest_token(platform: Platform, caller: Caller, recording_id: str, new: NewIngestToken) -> IngestToken:
    """It replaces the recording's earlier one."""
    require_managing(platform, caller, recording_id)
    issued = IngestToken(token=tokens.new_token(), expires_at=now() + timedelta(seconds=new.expires_in))
    with platform.database.write(caller.tenant_id) as session:
        recording = find_recording(session, recording_id, lock=True)
        require_open(recording)
        recording.token_digest, recording.token_expires_at = tokens.digest(issued.token), issued.expires_at
    return issued


def tenant_by_token(platform: Platform, recording_id: str, token: str) -> str | None:
    """None when it is not this recording's token, and so may be a key."""
    columns = _RECORDINGS.c
    query = select(columns.tenant_id, columns.status, columns.token_expires_at).where(
        columns.id == storable(recording_id), columns.token_digest == tokens.digest(token)
    )
    with platform.database.across_tenants() as connection:
        found = connection.execute(query).first()
    if found is None:
        return None
    if found.status != "recording":
        raise Unauthorized("This ingest token ended with its recording. Start a new one.", code="invalid_token")
    if found.token_expires_at <= now():
        raise Unauthorized("This ingest token has expired. Ask for a new one.", code="invalid_token")
    return str(found.tenant_id)
