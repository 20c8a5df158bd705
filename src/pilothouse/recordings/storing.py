"""Writing recordings. These block, and leave it to their callers to check who is asking."""

from collections.abc import Collection, Sequence
from functools import partial
from typing import Any, Literal

from sqlalchemy import ColumnElement, select
from sqlalchemy.orm import Session

from pilothouse.access.platform import Platform
from pilothouse.access.scrubber import Scrubber
from pilothouse.core.database import after_commit, new_id, now, tenant_of
from pilothouse.core.engines import take_turn
from pilothouse.core.errors import Conflict, Overloaded, TooLarge
from pilothouse.core.settings import RecordingLimits
from pilothouse.recordings.models import EventRow, Recording
from pilothouse.recordings.payloads import Payload, payloads_of
from pilothouse.recordings.reading import find_recording, load_recording

LARGEST_IN_A_ROW = 64 * 1024
_DELETED_PER_STEP = 20


class OverLimit(TooLarge):
    code = "recording_limit"


def open_recording(
    platform: Platform,
    tenant_id: str,
    *,
    source: str,
    id: str | None = None,
    agent_id: str | None = None,
    conversation_id: str | None = None,
    run_id: str | None = None,
    actor_id: str | None = None,
) -> Recording:
    """With an `id` that exists, gives that one. With a run or a conversation, name what that belongs to as well."""
    with platform.database.write(tenant_id) as session:
        if id:
            take_turn(session.connection(), f"recording:{id}")
            if existing := session.get(Recording, id):
                return existing
        links = {"agent_id": agent_id, "conversation_id": conversation_id, "run_id": run_id, "actor_id": actor_id}
        session.add(recording := Recording(id=id or new_id(), source=source, **links))
        platform.events.publish(tenant_id, "recording", recording.id, "recording", session=session)
    return recording


def add_events(
    platform: Platform,
    tenant_id: str,
    recording_id: str,
    events: Sequence[dict[str, Any]],
    *,
    secrets: Collection[str] = (),
    only_if_open: bool = False,
) -> None:
    """Stores all of them or none. Each is `{kind, timestamp, data}`, in milliseconds of the server's clock."""
    payloads = list(payloads_of(events, _credentials(platform, tenant_id), secrets))
    if not payloads:
        return
    rows = [_row(recording_id, payload) for payload in payloads]
    try:
        _set_large_ones_aside(platform, tenant_id, recording_id, rows)
        with platform.database.write(tenant_id) as session:
            recording = find_recording(session, recording_id, lock=True)
            if only_if_open:
                require_open(recording)
            _count_in(recording, payloads, platform.settings.recording_limits)
            session.add_all(rows)
            platform.events.publish(tenant_id, "recording", recording_id, recording.status, session=session)
    except Exception as error:
        for key in filter(None, [row.blob_key for row in rows]):
            platform.blobs.delete_prefix(tenant_id, key)
        if isinstance(error, OverLimit):
            count_dropped(platform, tenant_id, recording_id, len(events))
        raise


def count_dropped(platform: Platform, tenant_id: str, recording_id: str, count: int) -> None:
    with platform.database.write(tenant_id) as session:
        recording = find_recording(session, recording_id, lock=True)
        recording.dropped_event_count = min(recording.dropped_event_count + count, 2**31 - 1)
        platform.events.publish(tenant_id, "recording", recording_id, recording.status, session=session)


def end_recording(
    platform: Platform, tenant_id: str, recording_id: str, status: Literal["completed", "failed"] = "completed"
) -> None:
    """The first ending stands. A recording that has been deleted needs none."""
    with platform.database.write(tenant_id) as session:
        recording = session.get(Recording, recording_id, with_for_update=True)
        if recording and recording.status == "recording":
            recording.status, recording.completed_at = status, now()
            platform.events.publish(tenant_id, "recording", recording_id, status, session=session)


def forget_recordings(platform: Platform, session: Session, which: ColumnElement[bool]) -> None:
    tenant_id = tenant_of(session)
    for recording in session.scalars(select(Recording).where(which).with_for_update()).all():
        session.delete(recording)
        after_commit(session, partial(platform.blobs.delete_prefix, tenant_id, _folder_of(recording)))
    session.flush()


def delete_recordings(platform: Platform, tenant_id: str, which: ColumnElement[bool]) -> int:
    """Any number, a few at a time. Files go first: if this is cut off, their rows are there to be deleted again."""
    deleted = 0
    while True:
        with platform.database.read(tenant_id) as session:
            recordings = session.scalars(select(Recording).where(which).limit(_DELETED_PER_STEP)).all()
        if not recordings:
            return deleted
        for recording in recordings:
            platform.blobs.delete_prefix(tenant_id, _folder_of(recording))
        with platform.database.write(tenant_id) as session:
            forget_recordings(platform, session, Recording.id.in_([recording.id for recording in recordings]))
        deleted += len(recordings)


def require_open(recording: Recording) -> None:
    if recording.status != "recording":
        raise Conflict("This recording has ended. Start a new one.", code="recording_ended")


def _credentials(platform: Platform, tenant_id: str) -> Scrubber:
    try:
        return platform.vault.scrubber(tenant_id)
    except Exception as error:
        raise Overloaded(
            "The stored credentials could not be read to mask them, so nothing was stored. Send the batch again.",
            code="credential_check_failed",
        ) from error


def _row(recording_id: str, payload: Payload) -> EventRow:
    return EventRow(
        recording_id=recording_id,
        kind=payload.kind,
        first_ms=payload.first_ms,
        last_ms=payload.last_ms,
        event_count=payload.event_count,
        byte_size=payload.byte_size,
        payload=payload.gzipped,
    )


def _set_large_ones_aside(platform: Platform, tenant_id: str, recording_id: str, rows: list[EventRow]) -> None:
    for row in rows:
        if row.payload and len(row.payload) > LARGEST_IN_A_ROW:
            row.blob_key = f"{_folder_of(load_recording(platform, tenant_id, recording_id))}/{new_id()}.json.gz"
            platform.blobs.put(tenant_id, row.blob_key, row.payload)
            row.payload = None


def _folder_of(recording: Recording) -> str:
    """Inside its conversation's and its agent's, so that it goes when either does."""
    owners = {"agents": recording.agent_id, "conversations": recording.conversation_id, "recordings": recording.id}
    return "/".join(f"{kind}/{id}" for kind, id in owners.items() if id)


def _count_in(recording: Recording, payloads: list[Payload], limits: RecordingLimits) -> None:
    recording.event_count += sum(payload.event_count for payload in payloads)
    recording.byte_size += sum(payload.byte_size for payload in payloads)
    for held, cap, unit in (
        (recording.event_count, limits.recording_events, "events"),
        (recording.byte_size, limits.recording_bytes, "bytes"),
    ):
        if held > cap:
            raise OverLimit(f"This batch would take the recording over {cap:,} {unit}. Start a new recording.")
    times = [at for payload in payloads for at in (payload.first_ms, payload.last_ms)]
    times += [at for at in (recording.first_ms, recording.last_ms) if at is not None]
    recording.first_ms, recording.last_ms, recording.last_activity_at = min(times), max(times), now()
