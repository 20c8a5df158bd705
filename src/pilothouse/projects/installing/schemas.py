from typing import Literal

from pydantic import BaseModel, Field

from pilothouse.sandboxes.publishing.schemas import Publishing, PullRequestRow
from pilothouse.sandboxes.schemas import SandboxRow


class Wording(BaseModel):
    title: str
    body: str
    branch: str


class Install(Publishing):
    status: Literal["not_installed", "proposed", "installed"]
    allowlist: list[str] = Field(description="Patterns of the only paths that it may carry.")
    # The sandbox serves, but has a branch, a commit or tools that the install can no longer be published from.
    sandbox_outdated: bool
    suggested: Wording
    before_deploying: list[str] = Field(description="What the description asks of the team, as Markdown.")


class Booting(BaseModel):
    """No sandbox served. Ask again once this one is ready."""

    sandbox: SandboxRow


class InstallReply(BaseModel):
    # None if no sandbox served: nothing was queued, so ask again once `sandbox` is ready.
    pull_request: PullRequestRow | None
    sandbox: SandboxRow
