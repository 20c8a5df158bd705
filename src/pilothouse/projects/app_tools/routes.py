from fastapi import APIRouter, Request

from pilothouse.access.authentication import CallerDep
from pilothouse.core.requests import base_url
from pilothouse.projects.app_tools.choosing import choose_tools
from pilothouse.projects.app_tools.reading import app_models_reply
from pilothouse.projects.app_tools.schemas import AppModelsReply, SchemaToolsReply, SchemaToolsRequest
from pilothouse.projects.feature import ProjectsDep
from pilothouse.projects.records import read_project

router = APIRouter(prefix="/api/projects/{project_id}", tags=["Projects"])


@router.get("/app_models")
def get_app_models(project_id: str, projects: ProjectsDep, caller: CallerDep) -> AppModelsReply:
    """The models and columns that the last boot listed, with the choices so far. 409 before any boot has."""
    return app_models_reply(projects, read_project(projects.platform, caller, project_id))


@router.put("/schema_tools")
def put_schema_tools(
    project_id: str, asked: SchemaToolsRequest, request: Request, projects: ProjectsDep, caller: CallerDep
) -> SchemaToolsReply:
    """Replaces what the App assistant may read. With `apply`, a new boot replaces the sandbox now."""
    return choose_tools(projects, caller, project_id, asked, base_url(request, projects.platform.settings.public_url))
