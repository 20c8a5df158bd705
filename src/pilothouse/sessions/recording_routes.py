from typing import Annotated

from fastapi import APIRouter, Query, Response

from pilothouse.access.authentication import CallerDep, PlatformDep
from pilothouse.core.replies import json_reply
from pilothouse.recordings.ingest_tokens import issue_ingest_token
from pilothouse.recordings.reading import MOST_ROWS
from pilothouse.recordings.schemas import EventPage, IngestToken, NewIngestToken, NewRecording, RecordingReply
from pilothouse.sessions import recordings

router = APIRouter(prefix="/api/session_recordings", tags=["Sessions"])


@router.post("", status_code=201)
def start_recording(platform: PlatformDep, caller: CallerDep, new: NewRecording | None = None) -> RecordingReply:
    return RecordingReply(recording=recordings.start_visit(platform, caller, new.agent_context_id if new else None))


@router.get("/{recording_id}")
def get_recording(recording_id: str, platform: PlatformDep, caller: CallerDep) -> RecordingReply:
    return RecordingReply(recording=recordings.read(platform, caller, recording_id))


@router.post("/{recording_id}/complete")
def complete_recording(recording_id: str, platform: PlatformDep, caller: CallerDep) -> RecordingReply:
    """It takes no more batches, and its ingest token stops working."""
    return RecordingReply(recording=recordings.complete(platform, caller, recording_id))


@router.post("/{recording_id}/ingest_token", status_code=201)
def create_ingest_token(
    recording_id: str, platform: PlatformDep, caller: CallerDep, response: Response, new: NewIngestToken | None = None
) -> IngestToken:
    """Shown once. It replaces the recording's earlier token."""
    response.headers["Cache-Control"] = "no-store"
    return issue_ingest_token(platform, caller, recording_id, new or NewIngestToken())


@router.get("/{recording_id}/events", response_model=EventPage)
def list_recording_events(
    recording_id: str,
    platform: PlatformDep,
    caller: CallerDep,
    kind: str = "rrweb",
    limit: Annotated[int, Query(ge=1)] = 20,
    after: str | None = None,
) -> Response:
    """A page has at most 100 rows, and also ends after about 4 MB of events."""
    return json_reply(recordings.read_events(platform, caller, recording_id, kind, min(limit, MOST_ROWS), after))


@router.delete("/{recording_id}", status_code=204)
def delete_recording(recording_id: str, platform: PlatformDep, caller: CallerDep) -> None:
    recordings.delete(platform, caller, recording_id)
