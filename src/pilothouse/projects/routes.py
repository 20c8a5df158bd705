from typing import Annotated

from fastapi import APIRouter, Query, Request

from pilothouse.access.authentication import CallerDep
from pilothouse.core.requests import base_url
from pilothouse.core.text import Text
from pilothouse.projects import boot_reading, booting, editing, reading
from pilothouse.projects.feature import ProjectsDep
from pilothouse.projects.guide import read_guide
from pilothouse.projects.reading import project_row
from pilothouse.projects.records import load_project, read_project
from pilothouse.projects.schemas import (
    BootRequest,
    CreatedProject,
    Guide,
    NewProject,
    ProjectBoot,
    ProjectChange,
    ProjectList,
    ProjectReply,
    ProjectSandboxReply,
)
from pilothouse.sandboxes.backend import LogPage
from pilothouse.sandboxes.reading import sandbox_row
from pilothouse.sandboxes.routes import LARGEST_LOG_PAGE, USUAL_LOG_PAGE

router = APIRouter(prefix="/api/projects", tags=["Projects"])


@router.get("")
def list_projects(projects: ProjectsDep, caller: CallerDep) -> ProjectList:
    return ProjectList(projects=reading.list_projects(projects, caller))


@router.post("", status_code=201)
def create_project(new: NewProject, request: Request, projects: ProjectsDep, caller: CallerDep) -> CreatedProject:
    """The repository is preflighted, and none of its code runs."""
    console_url = base_url(request, projects.platform.settings.public_url)
    project, warnings = editing.create_project(projects, caller, new, console_url)
    return CreatedProject(project=project_row(projects, project), warnings=warnings)


@router.get("/{project_id}")
def get_project(project_id: str, projects: ProjectsDep, caller: CallerDep) -> ProjectReply:
    return ProjectReply(project=project_row(projects, read_project(projects.platform, caller, project_id)))


@router.patch("/{project_id}")
def change_project(project_id: str, change: ProjectChange, projects: ProjectsDep, caller: CallerDep) -> ProjectReply:
    """A new ref is preflighted, needs what setting each secret needs, and stops the sandbox."""
    return ProjectReply(project=project_row(projects, editing.change_project(projects, caller, project_id, change)))


@router.delete("/{project_id}", status_code=204)
def delete_project(project_id: str, projects: ProjectsDep, caller: CallerDep) -> None:
    """With its sandbox, secrets and explorations. Its agent and its evaluation stay."""
    editing.delete_project(projects, caller, project_id)


@router.get("/{project_id}/guide")
def get_project_guide(project_id: str, projects: ProjectsDep, caller: CallerDep) -> Guide:
    """How far it has come, and what to do next."""
    return read_guide(projects.platform, caller, project_id)


@router.post("/{project_id}/boot", status_code=202)
def boot_project(
    project_id: str, request: Request, projects: ProjectsDep, caller: CallerDep, asked: BootRequest | None = None
) -> ProjectSandboxReply:
    """The current sandbox while it boots or serves, or that one resumed if its boot was kept, or else a new one."""
    console_url, asked = base_url(request, projects.platform.settings.public_url), asked or BootRequest()
    sandbox = booting.boot_project(projects, caller, project_id, console_url=console_url, **dict(asked))
    project = load_project(projects.platform, caller.tenant_id, project_id)
    return ProjectSandboxReply(project=project_row(projects, project), sandbox=sandbox_row(sandbox))


@router.get("/{project_id}/boot")
def get_project_boot(project_id: str, projects: ProjectsDep, caller: CallerDep) -> ProjectBoot:
    return boot_reading.read_boot(projects, caller, project_id)


@router.get("/{project_id}/boot_log")
def get_project_boot_log(
    project_id: str,
    step: Text,
    projects: ProjectsDep,
    caller: CallerDep,
    offset: Annotated[int, Query(ge=0, le=2**53)] = 0,
    limit: Annotated[int, Query(ge=1)] = USUAL_LOG_PAGE,
) -> LogPage:
    """Read on from `next_offset` until `eof`. A page has at most 1 MB."""
    return boot_reading.read_boot_log(projects, caller, project_id, step, offset, min(limit, LARGEST_LOG_PAGE))
