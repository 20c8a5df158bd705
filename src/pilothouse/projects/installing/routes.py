from typing import Annotated, Any

from fastapi import APIRouter, Query, Response
from fastapi.responses import JSONResponse

from pilothouse.access.authentication import CallerDep
from pilothouse.projects.feature import ProjectsDep
from pilothouse.projects.installing import publishing
from pilothouse.projects.installing.schemas import Booting, Install, InstallReply
from pilothouse.sandboxes.publishing.routes import PatchResponse
from pilothouse.sandboxes.publishing.schemas import (
    ChangesPreview,
    FilePath,
    PatchRequest,
    PreviewRequest,
    PublishRequest,
    PullRequestRow,
    Title,
)
from pilothouse.sandboxes.reading import sandbox_row

router = APIRouter(prefix="/api/projects/{project_id}/install_pull_request", tags=["Projects"])

BOOTS: dict[int | str, dict[str, Any]] = {202: {"model": Booting}}


@router.get("")
def get_install(project_id: str, projects: ProjectsDep, caller: CallerDep) -> Install:
    """The pull request's state is read from GitHub at most once a minute."""
    return publishing.read_install(projects, caller, project_id)


@router.post("", status_code=202)
def publish_install(project_id: str, asked: PublishRequest, projects: ProjectsDep, caller: CallerDep) -> InstallReply:
    """It is published in the background. Where no sandbox serves, one is booted, and `pull_request` is null."""
    queued, sandbox = publishing.publish_install(projects, caller, project_id, asked)
    return InstallReply(pull_request=queued and PullRequestRow.model_validate(queued), sandbox=sandbox_row(sandbox))


@router.post("/preview", response_model=ChangesPreview, responses=BOOTS)
def preview_install(
    project_id: str, projects: ProjectsDep, caller: CallerDep, asked: PreviewRequest | None = None
) -> ChangesPreview | Response:
    """Every file that the sandbox changed or the project generates, with its refusal or its diff."""
    reply = publishing.preview_install(projects, caller, project_id, asked or PreviewRequest())
    return _booting(reply) if isinstance(reply, Booting) else reply


@router.get("/patch", response_class=PatchResponse)
def get_install_patch(
    project_id: str,
    projects: ProjectsDep,
    caller: CallerDep,
    listed: Annotated[list[FilePath] | None, Query(alias="paths[]")] = None,
    paths: Annotated[list[FilePath] | None, Query()] = None,
    title: Title = "",
) -> Response:
    """Of these paths as they are now, or of the whole install. As a GET, it boots nothing."""
    digests = dict.fromkeys([*(listed or ()), *(paths or ())])
    return _download(
        publishing.patch_install(projects, caller, project_id, digests, PatchRequest(title=title), boots=False)
    )


@router.post("/patch", response_class=PatchResponse, responses=BOOTS)
def make_install_patch(project_id: str, asked: PatchRequest, projects: ProjectsDep, caller: CallerDep) -> Response:
    """Of these files, if they are still as they were previewed."""
    digests = {file.path: file.digest for file in asked.files}
    return _download(publishing.patch_install(projects, caller, project_id, digests, asked))


def _booting(reply: Booting) -> Response:
    return JSONResponse(reply.model_dump(mode="json"), 202)


def _download(patch: str | Booting) -> Response:
    if isinstance(patch, Booting):
        return _booting(patch)
    return PatchResponse(patch, headers={"Content-Disposition": 'attachment; filename="install-pilothouse.patch"'})
