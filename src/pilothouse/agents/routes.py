from typing import Annotated

from fastapi import APIRouter, Query

from pilothouse.access.authentication import CallerDep, PlatformDep
from pilothouse.agents import editing, exporting, templates, versions
from pilothouse.agents.schemas import (
    AgentChange,
    AgentReply,
    CopiedAgent,
    Deleted,
    NewAgent,
    Restore,
    VersionList,
    VersionQuery,
)

router = APIRouter(prefix="/api", tags=["Agents"])


@router.get("/agents/presets")
def list_presets(caller: CallerDep) -> templates.PresetList:
    return templates.list_presets(caller)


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


@router.get("/agents/{agent_id}/export")
def export_agent(platform: PlatformDep, caller: CallerDep, agent_id: str) -> exporting.AgentExport:
    return exporting.export_agent(platform.database, caller, agent_id)


@router.get("/templates")
def list_templates(
    platform: PlatformDep, caller: CallerDep, category: templates.Category | None = None, featured: bool | None = None
) -> templates.TemplateList:
    return templates.list_templates(platform.database, caller, category, featured)


@router.get("/templates/{template_id}")
def get_template(platform: PlatformDep, caller: CallerDep, template_id: str) -> templates.TemplateReply:
    return templates.TemplateReply(template=templates.get_template(platform.database, caller, template_id))


@router.post("/templates/{template_id}/use", status_code=201)
def use_template(
    platform: PlatformDep, caller: CallerDep, template_id: str, choice: templates.TemplateChoice | None = None
) -> AgentReply:
    return AgentReply(agent=templates.use_template(platform, caller, template_id, choice or templates.TemplateChoice()))
