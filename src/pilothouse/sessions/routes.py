from fastapi import APIRouter

from pilothouse.sessions.schemas import SessionList

router = APIRouter(prefix="/api", tags=["Sessions"])


@router.get("/sessions")
def list_sessions(
    agent_id: str | None = None,
    user: str | None = None,
    source: str | None = None,
    outcome: str | None = None,
    before: str | None = None,
    per_page: int = 25,
) -> SessionList:
    raise NotImplementedError
