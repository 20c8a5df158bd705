from typing import Literal

from fastapi import APIRouter

from pilothouse.sessions.timeline_schemas import Timeline

router = APIRouter(prefix="/api", tags=["Sessions"])


@router.get("/sessions/{kind}/{session_id}/timeline")
def get_timeline(kind: Literal["context", "run", "scenario_result"], session_id: str) -> Timeline:
    raise NotImplementedError


@router.get("/session_recordings/{recording_id}/timeline")
def get_recording_timeline(recording_id: str) -> Timeline:
    raise NotImplementedError
