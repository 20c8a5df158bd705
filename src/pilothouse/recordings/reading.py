"""Reading recordings. These block, and leave it to their callers to check who is asking."""

import gzip
import json
import zlib
from bisect import insort
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select, tuple_
from sqlalchemy.orm import Session

from pilothouse.access.platform import Platform
from pilothouse.core.errors import NotFound
from pilothouse.core.text import storable
from pilothouse.recordings.models import EventRow, Recording
from pilothouse.recordings.schemas import RecordingRow

MOST_ROWS = 100
PAGE_BYTES = 4 * 1024 * 1024

Place = tuple[int, int]  # A row's first moment, and its id.


@dataclass(frozen=True)
class Page:
    # Each row with its events as JSON, or with None when it is damaged.
    rows: list[tuple[EventRow, bytes | None]]
    next_after: Place | None


def find_recording(session: Session, recording_id: str, *, lock: bool = False) -> Recording:
    if recording := session.get(Recording, storable(recording_id), with_for_update=lock or None):
        return recording
    raise NotFound("There is no such recording.")


def load_recording(platform: Platform, tenant_id: str, recording_id: str) -> Recording:
    with platform.database.read(tenant_id) as session:
        return find_recording(session, recording_id)


def recording_row(recording: Recording) -> RecordingRow:
    fields = {name: getattr(recording, name) for name in RecordingRow.model_fields.keys() - {"agent_context_id"}}
    return RecordingRow(agent_context_id=recording.conversation_id, **fields)


def page_of(
    platform: Platform, tenant_id: str, recording_id: str, kinds: Collection[str], limit: int, after: Place | None
) -> Page:
    query = select(EventRow).where(EventRow.recording_id == recording_id, EventRow.kind.in_(kinds))
    if after:
        query = query.where(tuple_(EventRow.first_ms, EventRow.id) > after)
    with platform.database.read(tenant_id) as session:
        found = session.scalars(query.order_by(EventRow.first_ms, EventRow.id).limit(limit + 1)).all()
    rows, size = [], 0
    for row in found[:limit]:
        rows.append((row, _events_in(platform, row)))
        if (size := size + row.byte_size) >= PAGE_BYTES:
            break
    return Page(rows, (rows[-1][0].first_ms, rows[-1][0].id) if len(rows) < len(found) else None)


def earliest_events(
    platform: Platform, tenant_id: str, recording_ids: Collection[str], kinds: Collection[str], most: int
) -> list[tuple[str, dict[str, Any]]]:
    """In time order, though rows may overlap, and each with its recording's id. It skips damaged rows."""
    query = select(EventRow).where(EventRow.recording_id.in_(recording_ids), EventRow.kind.in_(kinds))
    with platform.database.read(tenant_id) as session:
        rows = session.scalars(query.order_by(EventRow.first_ms, EventRow.id).limit(most)).all()
    found: list[tuple[str, dict[str, Any]]] = []
    for row in rows:
        if len(found) >= most and found[most - 1][1]["timestamp"] <= row.first_ms:
            break
        for event in json.loads(_events_in(platform, row) or b"[]"):
            insort(found, (row.recording_id, event), key=lambda each: each[1]["timestamp"])
    return found[:most]


def _events_in(platform: Platform, row: EventRow) -> bytes | None:
    """Gzip's checksum vouches for the JSON, so it can be passed on unparsed."""
    try:
        gzipped = platform.blobs.get(row.tenant_id, row.blob_key) if row.blob_key else row.payload
        return gzip.decompress(gzipped or b"") or None
    except (NotFound, gzip.BadGzipFile, EOFError, zlib.error):
        return None
