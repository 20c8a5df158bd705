from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from pilothouse.traces.redaction.kinds import KindName

Pattern = Annotated[str, StringConstraints(min_length=1, max_length=500, pattern=r"^[^\x00]*$")]
AttributeName = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200, pattern=r"^[^\x00*]+$")]


class RedactionRules(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_serialization_defaults_required=True)

    kinds: list[KindName] = Field([], max_length=20)
    patterns: list[Pattern] = Field([], max_length=30, description="In RE2's syntax. Each match is masked")
    attributes: list[AttributeName] = Field(
        [], max_length=100, description="Names of attributes, or of keys in their JSON, whose whole value is masked"
    )


class KindRow(BaseModel):
    name: KindName
    label: str
    example: str


class Redaction(BaseModel):
    rules: RedactionRules
    available_kinds: list[KindRow]


class RedactionSample(BaseModel):
    text: str = Field(max_length=100_000)
    rules: RedactionRules | None = Field(None, description="The saved ones when left out")


class RedactedSample(BaseModel):
    text: str
    changed: bool
