"""What an operation is. It only translates: the function that it calls checks the caller."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict, model_validator

from pilothouse.access.caller import Caller
from pilothouse.access.grants import Scope
from pilothouse.evaluations.feature import Evaluations
from pilothouse.projects.feature import Projects


class Call(NamedTuple):
    projects: Projects
    caller: Caller
    # The console's address, for links, with no slash at its end.
    base_url: str
    # What the request was signed with, if anything.
    token: str = ""
    # Takes out what this door must not show. An operation that cuts a record into parts applies it first.
    withhold: Callable[[dict[str, Any]], dict[str, Any]] = lambda record: record

    @property
    def evaluations(self) -> Evaluations:
        return self.projects.evaluations

    @property
    def is_in_sandbox(self) -> bool:
        return self.evaluations.runs.is_in_sandbox


class Arguments(BaseModel):
    # A misspelt filter must not pass for no filter.
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _take_null_for_the_default(cls, given: Any) -> Any:
        """Some models must send every argument."""
        if not isinstance(given, dict) or None not in given.values():
            return given
        never_null = {name for name, field in cls.model_fields.items() if field.default is not None}
        return {name: value for name, value in given.items() if value is not None or name not in never_null}


class Answer(BaseModel):
    """It can be made from a larger shape of the API, and keeps only its own fields."""

    model_config = ConfigDict(from_attributes=True)


@dataclass(frozen=True, kw_only=True)
class Operation:
    name: str
    title: str
    # When to call it, and what to call next.
    description: str
    arguments: type[Arguments]
    answer: type[Answer]
    # It blocks.
    perform: Callable[[Call, Any], Answer]
    # A key is offered it if it has any of these.
    scopes: tuple[Scope, ...]
    read_only: bool
    # The names of the text fields that it sizes itself, and that are not cut at the usual length.
    whole: tuple[str, ...] = ()
    # What the arguments ask to wait for first. It runs on the event loop.
    wait: Callable[[Call, Any], Awaitable[None]] | None = None
