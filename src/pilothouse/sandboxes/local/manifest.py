"""The file in which an app says where its MCP server answers, and to which token."""

import re

from pydantic import BaseModel, Field, ValidationError

from pilothouse.access.scrubber import Scrubber
from pilothouse.sandboxes.backend import AppModel, BootFailed
from pilothouse.sandboxes.local.workspace import Workspace

MANIFEST_PATH = "PILOTHOUSE_SANDBOX_MANIFEST"
LARGEST = 8 * 2**20


class Manifest(BaseModel):
    mcp_path: str
    mcp_token: str | None = Field(None, repr=False)
    models: list[AppModel] | None = None


def read_manifest(workspace: Workspace) -> Manifest:
    path = workspace.manifest
    if path.is_symlink() or not path.is_file():
        raise BootFailed(f"No file was written to ${MANIFEST_PATH}.")
    if path.stat().st_size > LARGEST:
        raise BootFailed(f"The manifest is larger than {LARGEST // 2**20} MB.")
    path.chmod(0o600)
    try:
        manifest = Manifest.model_validate_json(path.read_text("utf-8-sig", "replace"))
    except ValidationError as error:
        fault = error.errors()[0]
        place = f" at `{'.'.join(map(str, fault['loc']))}`" if fault["loc"] else ""
        raise BootFailed(f"The manifest is malformed{place}. {fault['msg']}.") from None
    if not re.fullmatch("/[!-~]*", manifest.mcp_path):
        raise BootFailed("The manifest's `mcp_path` must start with /, and be written as in a URL.")
    if not re.fullmatch("[!-~]*", manifest.mcp_token or ""):
        raise BootFailed("The manifest's `mcp_token` must be ASCII with no spaces, as it is sent in a header.")
    return manifest


def knowing_the_token(scrubber: Scrubber, workspace: Workspace) -> Scrubber:
    """The vault has the manifest's token only once the app is ready."""
    try:
        return Scrubber([read_manifest(workspace).mcp_token or ""], under=scrubber)
    except (BootFailed, OSError):
        return scrubber
