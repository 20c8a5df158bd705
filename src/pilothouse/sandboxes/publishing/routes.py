from collections.abc import Mapping
from typing import Annotated

from fastapi import APIRouter, Query, Response

from pilothouse.access.authentication import CallerDep
from pilothouse.access.caller import Caller
from pilothouse.sandboxes.feature import Sandboxes, SandboxesDep
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.publishing.patches import patch_of
from pilothouse.sandboxes.publishing.preview import preview
from pilothouse.sandboxes.publishing.reading import publishing_of
from pilothouse.sandboxes.publishing.requesting import publish
from pilothouse.sandboxes.publishing.schemas import (
    ChangesPreview,
    CodeSessionId,
    FilePath,
    PatchRequest,
    PreviewRequest,
    Publishing,
    PublishRequest,
    PullRequestReply,
    PullRequestRow,
    Title,
)
from pilothouse.sandboxes.publishing.terms import Terms
from pilothouse.sandboxes.reading import read_sandbox
from pilothouse.sandboxes.records import load_sandbox

router = APIRouter(prefix="/api/sandboxes/{sandbox_id}/pull_request", tags=["Sandboxes"])


class PatchResponse(Response):
    media_type = "text/x-patch"


@router.get("")
def get_pull_request(sandbox_id: str, sandboxes: SandboxesDep, caller: CallerDep) -> Publishing:
    """Its state is read from GitHub at most once a minute."""
    sandbox = read_sandbox(sandboxes, caller, sandbox_id)
    return publishing_of(sandboxes, caller, sandbox, sandbox.server_key)


@router.post("", status_code=202)
def publish_pull_request(
    sandbox_id: str, asked: PublishRequest, sandboxes: SandboxesDep, caller: CallerDep
) -> PullRequestReply:
    """It is published in the background. While one is under way, another answers 409."""
    sandbox = _sandbox(sandboxes, caller, sandbox_id)
    queued = publish(sandboxes, caller, sandbox, _terms(sandboxes, sandbox), asked)
    return PullRequestReply(pull_request=PullRequestRow.model_validate(queued))


@router.post("/preview")
def preview_pull_request(
    sandbox_id: str, sandboxes: SandboxesDep, caller: CallerDep, asked: PreviewRequest | None = None
) -> ChangesPreview:
    sandbox = _sandbox(sandboxes, caller, sandbox_id)
    return preview(sandboxes, caller, sandbox, _terms(sandboxes, sandbox), asked or PreviewRequest())


@router.get("/patch", response_class=PatchResponse)
def get_patch(
    sandbox_id: str,
    sandboxes: SandboxesDep,
    caller: CallerDep,
    listed: Annotated[list[FilePath] | None, Query(alias="paths[]")] = None,
    paths: Annotated[list[FilePath] | None, Query()] = None,
    title: Title = "",
    code_session_id: CodeSessionId | None = None,
) -> Response:
    """Of these paths as they are now, or of every file that may be published."""
    sandbox = _sandbox(sandboxes, caller, sandbox_id)
    digests = dict.fromkeys([*(listed or ()), *(paths or ())])
    return _patch(sandboxes, caller, sandbox, digests, PatchRequest(title=title, code_session_id=code_session_id))


@router.post("/patch", response_class=PatchResponse)
def make_patch(sandbox_id: str, asked: PatchRequest, sandboxes: SandboxesDep, caller: CallerDep) -> Response:
    """Of these files, if they are still as they were previewed."""
    sandbox = _sandbox(sandboxes, caller, sandbox_id)
    return _patch(sandboxes, caller, sandbox, {file.path: file.digest for file in asked.files}, asked)


def _sandbox(sandboxes: Sandboxes, caller: Caller, sandbox_id: str) -> Sandbox:
    """Each operation asks for its own permissions."""
    caller.require_scope("workflows:run")
    return load_sandbox(sandboxes.platform, caller.tenant_id, sandbox_id)


def _patch(
    sandboxes: Sandboxes, caller: Caller, sandbox: Sandbox, digests: Mapping[str, str | None], asked: PatchRequest
) -> Response:
    patch = patch_of(sandboxes, caller, sandbox, _terms(sandboxes, sandbox), digests, asked)
    return PatchResponse(
        patch, headers={"Content-Disposition": f'attachment; filename="sandbox-{sandbox.id[:8]}.patch"'}
    )


def _terms(sandboxes: Sandboxes, sandbox: Sandbox) -> Terms:
    return Terms(sandbox.server_key, installed=sandboxes.install_paths(sandbox))
