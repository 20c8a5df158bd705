from typing import Literal

from fastapi import APIRouter

from pilothouse.access.authentication import CallerDep
from pilothouse.sessions.timeline_schemas import Timeline
from pilothouse.sessions.timelines import reading
from pilothouse.traces.feature import TracesDep

router = APIRouter(prefix="/api", tags=["Sessions"])

_READERS = {
    "context": reading.conversation_timeline,
    "run": reading.run_timeline,
    "scenario_result": reading.result_timeline,
}


@router.get("/sessions/{kind}/{session_id}/timeline")
def get_timeline(
    traces: TracesDep, caller: CallerDep, kind: Literal["context", "run", "scenario_result"], session_id: str
) -> Timeline:
    """A conversation that traces reported is a `context` too, and needs `traces:read` as well."""
    return _READERS[kind](traces, caller, session_id)


@router.get("/session_recordings/{recording_id}/timeline")
def get_recording_timeline(traces: TracesDep, caller: CallerDep, recording_id: str) -> Timeline:
    """Its browser lane, with the other lanes of its run or else its conversation."""
    return reading.recording_timeline(traces, caller, recording_id)
