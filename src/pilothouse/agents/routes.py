from typing import Annotated

from fastapi import APIRouter, Query

from pilothouse.access.authentication import CallerDep, PlatformDep
from pilothouse.agents import editing, listing, records, versions
from pilothouse.agents.schemas import (
    AgentChange,
    AgentDetail,
    AgentReply,
    AgentStatus,
    CopiedAgent,
    Deleted,
    NewAgent,
    Restore,
    VersionList,
    VersionQuery,
)

router = APIRouter(prefix="/api", tags=["Agents"])


@router.get("/agents")
def list_agents(platform: PlatformDep, caller: CallerDep, status: AgentStatus | None = None) -> listing.AgentList:
    return listing.list_agents(platform.database, caller, status)


@router.get("/agents/{agent_id}")
def get_agent(platform: PlatformDep, caller: CallerDep, agent_id: str) -> AgentReply:
    return AgentReply(agent=AgentDetail.model_validate(records.read_agent(platform.database, caller, agent_id)))


@router.post("/agents", status_code=201)
def create_agent(platform: PlatformDep, caller: CallerDep, new: NewAgent) -> AgentReply:
    return AgentReply(agent=editing.create_agent(platform, caller, new.agent))


@router.patch("/agents/{agent_id}")
def update_agent(platform: PlatformDep, caller: CallerDep, agent_id: str, change: AgentChange) -> AgentReply:
    return AgentReply(agent=editing.update_agent(platform, caller, agent_id, change))


@router.delete("/agents/{agent_id}")
def delete_agent(platform: PlatformDep, caller: CallerDep, agent_id: str) -> Deleted:
    editing.delete_agent(platform, caller, agent_id)
    return Deleted()


@router.post("/agents/{agent_id}/duplicate", status_code=201)
def duplicate_agent(platform: PlatformDep, caller: CallerDep, agent_id: str) -> CopiedAgent:
    return editing.duplicate_agent(platform, caller, agent_id)


@router.get("/agents/{agent_id}/versions")
def list_agent_versions(
    platform: PlatformDep, caller: CallerDep, agent_id: str, query: Annotated[VersionQuery, Query()]
) -> VersionList:
    return versions.list_versions(platform.database, caller, agent_id, query)


@router.post("/agents/{agent_id}/restore")
def restore_agent_version(platform: PlatformDep, caller: CallerDep, agent_id: str, wanted: Restore) -> CopiedAgent:
    return editing.restore_version(platform, caller, agent_id, wanted.version_id)
