"""A tool as the agent loop sees it, wherever it comes from."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

from pilothouse.runs.tools.context import ToolContext


class ToolError(Exception):
    """Raise it in a tool to give the model this message as the call's error."""


class ErrorWithResult(ToolError):
    """The model gets the fields of `result` beside the error."""

    def __init__(self, message: str, result: dict[str, Any]) -> None:
        super().__init__(message)
        self.result = result


class UnknownOutcome(ToolError):
    """The call may have taken effect, so a repeat of it needs a person's approval."""


@dataclass(frozen=True)
class WithFiles:
    """A tool's result with images or PDFs for the model to look at, each as its media type and its bytes."""

    value: Any
    files: Sequence[tuple[str, bytes]]


@dataclass(frozen=True, kw_only=True)
class Tool:
    name: str
    description: str
    # A JSON Schema. The arguments have met it by the time that `call` gets them.
    parameters: dict[str, Any]
    call: Callable[[ToolContext, dict[str, Any]], Awaitable[Any]]
    # Checks the arguments in place of the schema.
    problems_with: Callable[[dict[str, Any]], list[str]] | None = None
    # A call that was cut off is made again only if it changes nothing, or if a repeat changes nothing more.
    read_only: bool = False
    idempotent: bool = False
    approval: bool = False
    # Such calls are made one at a time, in the model's order.
    uses_browser: bool = False
    # Such a call is made once the others of its turn have ended.
    goes_last: bool = False
    timeout_seconds: float | None = None
    # The key of the MCP server that serves it, or the name of the model that a schema tool reads.
    server: str | None = None
    model: str | None = None
    # Its server's own name for it, which a model may be offered in a longer form.
    served_as: str | None = None
    # The host's function, whose source is part of a declared agent's digest.
    function: Callable[..., Any] | None = None

    @property
    def repeatable(self) -> bool:
        return self.read_only or self.idempotent

    def needs_approval(self, approvals: Collection[str]) -> bool:
        return self.approval or self.name in approvals or self.served_as in approvals


@dataclass(frozen=True)
class Toolset:
    """A capability: tools that an agent turns on together, by one name."""

    name: str
    label: str
    description: str
    tools: Sequence[Tool]
