from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from pilothouse.core.text import storable
from pilothouse.github.repositories import Source
from pilothouse.projects.picking.schemas import PreflightReport
from pilothouse.projects.secrets.schemas import GivenSecrets, SecretWarning
from pilothouse.projects.setup.schemas import SetupSummary
from pilothouse.sandboxes.boot_spec import StartUrl
from pilothouse.sandboxes.schemas import BootReply, OptionalRef, RepositoryName, SandboxRow

LONGEST_NAME = 100
Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_NAME), AfterValidator(storable)
]
ReplaysAtOnce = Annotated[int, Field(ge=1, le=16, description="They share the sandbox's database")]


class NewProject(BaseModel):
    repository: RepositoryName
    name: Name | None = None
    default_ref: OptionalRef = Field(None, validation_alias=AliasChoices("default_ref", "ref"))
    start_url: StartUrl = "/"
    replays_at_once: ReplaysAtOnce = 1
    secrets: GivenSecrets = []


class ProjectChange(BaseModel):
    name: Name | None = None
    default_ref: OptionalRef = Field(None, description="Empty for the repository's default branch")
    start_url: StartUrl | None = None
    replays_at_once: ReplaysAtOnce | None = None


class ProjectRow(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    name: str
    repository: str
    source: Source
    default_ref: str | None
    start_url: str
    preflight: Annotated[PreflightReport | None, BeforeValidator(lambda stored: stored or None)]
    has_console: bool
    agent_id: str | None
    evaluation_id: str | None
    synced_agent: str | None
    replays_at_once: int
    install_branch: str | None
    sandbox: SandboxRow | None = None
    setup: SetupSummary | None = None
    pending_input_requests: int = 0
    created_at: datetime


class ProjectReply(BaseModel):
    project: ProjectRow


class CreatedProject(ProjectReply):
    warnings: list[SecretWarning]


class ProjectList(BaseModel):
    projects: list[ProjectRow]


class BootRequest(BaseModel):
    confirm: bool = Field(default=False, description="That the repository's code may run on the console's machine")
    anew: bool = Field(default=False, description="Replace the current sandbox, whatever its status")


class ProjectSandboxReply(ProjectReply):
    sandbox: SandboxRow


class LogTail(BaseModel):
    step: str
    text: str


class ProjectBoot(ProjectReply, BootReply):
    log_tail: LogTail | None = Field(description="Of the step that failed or is running")


class Milestone(BaseModel):
    key: str
    label: str
    done: bool


class NextStep(BaseModel):
    action: Literal[
        "boot",
        "wait",
        "mend",
        "choose_data",
        "choose_agent",
        "add_provider",
        "explore",
        "review",
        "evaluate",
        "install",
    ]
    text: str
    exploration_id: str | None = None


class Guide(BaseModel):
    steps: list[Milestone]
    next: NextStep | None
