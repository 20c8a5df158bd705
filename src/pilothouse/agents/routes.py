from fastapi import APIRouter

from pilothouse.access.authentication import CallerDep, PlatformDep
from pilothouse.agents import listing
from pilothouse.agents.schemas import AgentList, AgentStatus

router = APIRouter(prefix="/api/agents", tags=["Agents"])


@router.get("")
def list_agents(platform: PlatformDep, caller: CallerDep, status: AgentStatus | None = None) -> AgentList:
    return listing.list_agents(platform.database, caller, status)
