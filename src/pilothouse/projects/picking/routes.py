from fastapi import APIRouter, Request

from pilothouse.access.authentication import CallerDep
from pilothouse.core.requests import base_url
from pilothouse.core.text import Text
from pilothouse.projects.feature import ProjectsDep
from pilothouse.projects.picking import checklist, discovery, preflight
from pilothouse.projects.picking.schemas import Checklist, Discovery, PreflightReply
from pilothouse.sandboxes.schemas import RepositoryName

router = APIRouter(prefix="/api/projects", tags=["Projects"])


@router.get("/capabilities")
def get_project_capabilities(request: Request, projects: ProjectsDep, caller: CallerDep) -> Checklist:
    """What a project needs of this console, and how to get what is missing."""
    return checklist.checklist_of(projects.sandboxes, caller, base_url(request, projects.platform.settings.public_url))


@router.get("/preflight")
def preflight_repository(
    repository: RepositoryName, projects: ProjectsDep, caller: CallerDep, ref: Text = ""
) -> PreflightReply:
    """Whether it can be booted. None of its code runs."""
    return PreflightReply(preflight=preflight.check_repository(projects, caller, repository, ref.strip() or None))


@router.get("/discover_secrets")
def discover_secrets(repository: RepositoryName, projects: ProjectsDep, caller: CallerDep, ref: Text = "") -> Discovery:
    """The names of the environment variables that it expects."""
    return discovery.discover_secrets(projects, caller, repository, ref.strip() or None)
