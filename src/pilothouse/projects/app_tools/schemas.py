from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from pilothouse.core.text import Text
from pilothouse.sandboxes.backend import AppColumn
from pilothouse.sandboxes.schemas import SandboxRow

Name = Annotated[Text, Field(max_length=300)]
Names = Annotated[list[Name], Field(max_length=2000)]


class ChosenModel(BaseModel):
    model_config = ConfigDict(extra="forbid")

    model: Name
    filterable: Names = []
    returns: Names


class SchemaToolsRequest(BaseModel):
    schema_tools: Annotated[list[ChosenModel], Field(max_length=1000)]
    apply: bool = False


class OfferedModel(BaseModel):
    # Its class's, after its module's where two classes share one.
    name: str
    table: str
    columns: list[AppColumn]
    # Of its column `id`, which can be chosen like the others.
    id_type: str | None
    # Why it cannot be chosen.
    refusal: str | None
    file: str | None
    tools: list[str]


class AppModelsReply(BaseModel):
    models: list[OfferedModel]
    schema_tools: list[ChosenModel]
    # The chosen models whose file is the repository's own, which no boot changes.
    taken_over: list[str]
    # Whether the sandbox that serves or boots was given these choices. None where there is no such sandbox.
    applied: bool | None


class SchemaToolsReply(AppModelsReply):
    # The new one, after `apply`.
    sandbox: SandboxRow | None
