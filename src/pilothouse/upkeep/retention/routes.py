from fastapi import APIRouter

from pilothouse.access.authentication import CallerDep
from pilothouse.traces.feature import TracesDep
from pilothouse.upkeep.retention import editing
from pilothouse.upkeep.retention.schemas import Expired, Limits, Retention, SpaceUsed

router = APIRouter(prefix="/api/data", tags=["Data"])


@router.get("/space")
def get_space_used(traces: TracesDep, caller: CallerDep) -> SpaceUsed:
    return editing.space_used(traces, caller)


@router.get("/retention")
def get_retention(traces: TracesDep, caller: CallerDep) -> Retention:
    return editing.read_retention(traces, caller)


@router.put("/retention")
def save_retention(limits: Limits, traces: TracesDep, caller: CallerDep) -> Retention:
    """Replaces the limits. They are applied at once, and then every ten minutes."""
    return editing.save_retention(traces, caller, limits)


@router.post("/retention/preview")
def preview_retention(limits: Limits, traces: TracesDep, caller: CallerDep) -> Expired:
    """What these limits would delete now. It changes nothing."""
    return editing.preview_retention(traces, caller, limits)
