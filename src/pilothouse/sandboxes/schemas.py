from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, StrictBool, StringConstraints

from pilothouse.core.text import Text
from pilothouse.github.refs import Ref
from pilothouse.github.repositories import Source
from pilothouse.sandboxes.backend import BootStatus
from pilothouse.sandboxes.boot_spec import StartUrl
from pilothouse.sandboxes.code.schemas import CodeFacts

Status = Literal["pending", "provisioning", "ready", "failed", "expired"]
RepositoryName = Annotated[Text, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]


def _blank_as_none(value: Any) -> Any:
    return None if isinstance(value, str) and not value.strip() else value


OptionalRef = Annotated[Ref | None, BeforeValidator(_blank_as_none)]


class NewSandbox(BaseModel):
    sandbox_type: Literal["app_runtime"] = "app_runtime"
    repository: RepositoryName = Field(description="`owner/name`, or a folder's absolute path on a local console.")
    ref: OptionalRef = Field(None, validation_alias=AliasChoices("ref", "repository_ref"))
    bootstrap: Literal["auto", "always", "never"] | StrictBool = Field(
        "auto", description="Whether Pilothouse is added to the checkout. `auto`: if it has none."
    )
    start_url: StartUrl | None = Field(None, description="A path that must not answer 5xx. For a bootstrap, `/`.")
    keep_on_failure: bool = False
    lend_providers: list[Annotated[Text, Field(max_length=100)]] = Field(
        [], max_length=20, description="Consent that the checkout's code may read the keys of these providers."
    )


class SandboxRow(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    id: str
    session_id: str = Field(validation_alias=AliasChoices("id"))
    runtime_server_key: str = Field(validation_alias="server_key")
    backend: str
    project_id: str | None
    repository: str
    source: Source
    repository_ref: str | None
    commit: str | None
    branch: str | None
    status: Status
    app_has_stopped: bool = Field(False, description="It is ready, but its server is not running. Restart it.")
    error_message: str | None
    url: str | None
    lent_providers: list[str]
    held_because: str | None
    created_at: datetime
    ready_at: datetime | None
    expires_at: datetime


class SandboxReply(BaseModel):
    sandbox: SandboxRow


class BackendFacts(BaseModel):
    name: str
    isolates: bool
    # Why no sandbox can start, and what to change. None if one can.
    unavailable_because: str | None


class SandboxList(CodeFacts):
    sandboxes: list[SandboxRow]
    next_before: str | None
    backend: BackendFacts


class BootReply(BaseModel):
    boot: BootStatus | None
    resumable: bool
    restartable: bool
    logs: bool


class Resumption(BaseModel):
    from_step: Annotated[Text, Field(max_length=100)] | None = Field(None, alias="from")
