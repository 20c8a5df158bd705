from fastapi import APIRouter

from pilothouse.recordings.schemas import EventPage, NewRecording, RecordingReply

router = APIRouter(prefix="/api/session_recordings", tags=["Sessions"])


@router.post("", status_code=201)
def start_recording(new: NewRecording) -> RecordingReply:
    raise NotImplementedError


@router.get("/{recording_id}/events")
def list_recording_events(
    recording_id: str, kind: str = "rrweb", limit: int = 20, after: str | None = None
) -> EventPage:
    raise NotImplementedError


@router.delete("/{recording_id}", status_code=204)
def delete_recording(recording_id: str) -> None:
    raise NotImplementedError
