from typing import Annotated

from fastapi import APIRouter, Query

from pilothouse.access.authentication import CallerDep
from pilothouse.sessions import listing
from pilothouse.sessions.schemas import SessionList, SessionQuery
from pilothouse.traces.feature import TracesDep

router = APIRouter(prefix="/api", tags=["Sessions"])


@router.get("/sessions")
def list_sessions(traces: TracesDep, caller: CallerDep, query: Annotated[SessionQuery, Query()]) -> SessionList:
    """The most recently active first. A key needs `traces:read` too, to see the conversations that traces reported."""
    return listing.list_sessions(traces, caller, query)
