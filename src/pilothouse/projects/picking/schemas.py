from pydantic import BaseModel, ConfigDict, Field

from pilothouse.github.repositories import Source
from pilothouse.sandboxes.bootstrap.preflight import Preflight


class ChecklistItem(BaseModel):
    key: str
    label: str
    ok: bool
    blocking: bool = Field(description="No project can be created while it does not hold")
    fix: str | None
    page: str | None = Field(description="The console's page on which to fix it")


class Checklist(BaseModel):
    ready: bool
    items: list[ChecklistItem]


class PreflightReport(Preflight):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)

    repository: str
    source: Source
    ref: str | None
    commit: str | None = None
    dependency_files: list[str] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)


class PreflightReply(BaseModel):
    preflight: PreflightReport


class ExpectedVariable(BaseModel):
    name: str
    required: bool = Field(description="The code reads it with no default, and nothing gives it one")
    description: str | None
    sources: list[str] = Field(description="The files that name it")
    not_asked_because: str | None = Field(description="Why a project does not set it")


class Discovery(BaseModel):
    commit: str
    variables: list[ExpectedVariable]
    warnings: list[str]
