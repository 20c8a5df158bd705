from fastapi import APIRouter, Request

from pilothouse.access.authentication import CallerDep
from pilothouse.core.requests import base_url
from pilothouse.projects import booting, editing
from pilothouse.projects.feature import ProjectsDep
from pilothouse.projects.reading import project_row
from pilothouse.projects.records import load_project, read_project
from pilothouse.projects.schemas import BootRequest, NewProject, ProjectReply, ProjectSandboxReply
from pilothouse.sandboxes.reading import sandbox_row

router = APIRouter(prefix="/api/projects", tags=["Projects"])


@router.post("", status_code=201)
def create_project(new: NewProject, request: Request, projects: ProjectsDep, caller: CallerDep) -> ProjectReply:
    console_url = base_url(request, projects.platform.settings.public_url)
    return ProjectReply(project=project_row(projects, editing.create_project(projects, caller, new, console_url)))


@router.get("/{project_id}")
def get_project(project_id: str, projects: ProjectsDep, caller: CallerDep) -> ProjectReply:
    return ProjectReply(project=project_row(projects, read_project(projects.platform, caller, project_id)))


@router.post("/{project_id}/boot", status_code=202)
def boot_project(
    project_id: str, request: Request, projects: ProjectsDep, caller: CallerDep, asked: BootRequest | None = None
) -> ProjectSandboxReply:
    """The current sandbox while it boots or serves, or that one resumed if its boot was kept, or else a new one."""
    console_url = base_url(request, projects.platform.settings.public_url)
    confirm = bool(asked and asked.confirm)
    sandbox = booting.boot_project(projects, caller, project_id, console_url=console_url, confirm=confirm)
    project = load_project(projects.platform, caller.tenant_id, project_id)
    return ProjectSandboxReply(project=project_row(projects, project), sandbox=sandbox_row(sandbox))
