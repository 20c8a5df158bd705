"""The parts of an agent's configuration, and what each may hold."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    field_validator,
    model_validator,
)

from pilothouse.core.text import Text, storable

DEFAULT_ACTION = "ask"
DEEPEST_SCHEMA = 40
Item = TypeVar("Item")


def without_repeats(items: list[Item]) -> list[Item]:
    return list(dict.fromkeys(items))


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200), AfterValidator(storable)]
Instructions = Annotated[Text, Field(max_length=200_000)]
ToolNames = Annotated[list[Name], Field(max_length=1_000), AfterValidator(without_repeats)]


class _Part(BaseModel):
    # A misspelt limit must not pass for no limit.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class ActionPrompt(_Part):
    name: Annotated[str, StringConstraints(strip_whitespace=True, max_length=64)]
    prompt: Instructions = ""
    expose_as_tool: bool = False

    @field_validator("name")
    @classmethod
    def _check_name(cls, name: str) -> str:
        if name == DEFAULT_ACTION:
            raise ValueError("Every agent already has the action ask. Choose another name.")
        if not re.fullmatch("[a-z][a-z0-9_]*", name):
            raise ValueError("Start with a letter, and use only lowercase letters, digits and _, as in draft_reply.")
        return name


class McpChoice(BaseModel):
    key: Name = Field(validation_alias=AliasChoices("key", "name"))
    tools: ToolNames | None = Field(None, description="Without it, all that the server has are offered")


def choice_of(entry: str | Mapping[str, Any]) -> tuple[str, list[str] | None]:
    """An entry of an agent's `mcp_servers` as the server's key and the tools chosen. None means all."""
    if isinstance(entry, str):
        return entry.lower(), None
    return str(entry.get("key") or entry.get("name")).lower(), entry.get("tools")


class ModelSettings(_Part):
    temperature: float | None = Field(None, ge=0, le=2)
    max_tokens: int | None = Field(None, ge=1, le=10_000_000)
    top_p: float | None = Field(None, ge=0, le=1)
    api: Literal["chat", "responses"] | None = Field(None, description="Which of OpenAI's two protocols to speak")


class Limits(_Part):
    """For one run. What is not set here is the console's own limit."""

    max_turns: int | None = Field(None, ge=1, le=10_000)
    max_seconds: float | None = Field(None, gt=0, le=604_800)
    max_cost: float | None = Field(None, gt=0, le=1_000_000, description="In US dollars")


class NamedSchema(_Part):
    name: Annotated[str, StringConstraints(pattern="^[A-Za-z0-9_-]+$", max_length=64)] = "response"
    description: Annotated[Text, Field(max_length=2_000)] | None = None
    strict: bool | None = None
    definition: dict[str, Any] = Field(alias="schema")

    @field_validator("definition")
    @classmethod
    def _check_depth(cls, definition: dict[str, Any]) -> dict[str, Any]:
        level: list[Any] = [definition]
        for _ in range(DEEPEST_SCHEMA):
            inside = (each.values() if isinstance(each, dict) else each for each in level)
            level = [value for values in inside for value in values if isinstance(value, dict | list)]
        if level:
            raise ValueError(f"A schema may nest {DEEPEST_SCHEMA} levels at most. Move inner parts to $defs.")
        return definition


class ResponseFormat(_Part):
    type: Literal["text", "json_object", "json_schema"] | None = None
    json_schema: NamedSchema | None = None

    @model_validator(mode="after")
    def _check_pairing(self) -> Self:
        if (self.type == "json_schema") != (self.json_schema is not None):
            raise ValueError("The type json_schema and the field json_schema go together. Give both or neither.")
        if self.type == "text":
            self.type = None
        return self


class Appearance(_Part):
    hat: Name | None = None
    hat_accessory: Name | None = Field(None, alias="hatAccessory")
    held_item: Name | None = Field(None, alias="heldItem")
    theme: Name | None = None


class Checkpoint(BaseModel):
    """A page on which a browsing run does nothing until a person has answered."""

    model_config = ConfigDict(extra="forbid")

    url_pattern: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=500), AfterValidator(storable)
    ]
    instructions: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4000), AfterValidator(storable)
    ]
