"""The user's id travels in the body, which proxies do not log."""

from fastapi import APIRouter

from pilothouse.access.authentication import CallerDep
from pilothouse.traces.feature import TracesDep
from pilothouse.upkeep.erasing import requesting
from pilothouse.upkeep.erasing.schemas import EndUser, ErasureList, ErasurePreview, ErasureReply

router = APIRouter(prefix="/api/data/erasures", tags=["Data"])


@router.get("")
def list_erasures(traces: TracesDep, caller: CallerDep) -> ErasureList:
    """The newest twenty."""
    return ErasureList(erasures=requesting.list_erasures(traces, caller))


@router.post("", status_code=202)
def request_erasure(whose: EndUser, traces: TracesDep, caller: CallerDep) -> ErasureReply:
    """Deletes all of one end user's data, in the background. It goes on after a restart."""
    return ErasureReply(erasure=requesting.request_erasure(traces, caller, whose.user))


@router.post("/preview")
def preview_erasure(whose: EndUser, traces: TracesDep, caller: CallerDep) -> ErasurePreview:
    """What would go and what would stay. It changes nothing."""
    return requesting.preview_erasure(traces, caller, whose.user)


@router.get("/{id}")
def get_erasure(id: str, traces: TracesDep, caller: CallerDep) -> ErasureReply:
    return ErasureReply(erasure=requesting.read_erasure(traces, caller, id))
