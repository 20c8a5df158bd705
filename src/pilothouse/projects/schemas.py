from datetime import datetime
from typing import Annotated

from pydantic import BaseModel, ConfigDict, StringConstraints

from pilothouse.core.text import Text
from pilothouse.github.repositories import Source
from pilothouse.sandboxes.boot_spec import StartUrl
from pilothouse.sandboxes.schemas import OptionalRef, RepositoryName, SandboxRow

Name = Annotated[Text, StringConstraints(strip_whitespace=True, min_length=1, max_length=100)]


class NewProject(BaseModel):
    repository: RepositoryName
    name: Name | None = None
    default_ref: OptionalRef = None
    start_url: StartUrl = "/"


class ProjectRow(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    name: str
    repository: str
    source: Source
    default_ref: str | None
    start_url: str
    has_console: bool
    agent_id: str | None
    evaluation_id: str | None
    synced_agent: str | None
    replays_at_once: int
    install_branch: str | None
    sandbox: SandboxRow | None = None
    created_at: datetime


class ProjectReply(BaseModel):
    project: ProjectRow


class BootRequest(BaseModel):
    confirm: bool = False


class ProjectSandboxReply(ProjectReply):
    sandbox: SandboxRow
