"""A tool as the agent loop sees it, wherever it comes from."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pilothouse.runs.tools.context import ToolContext


class ToolError(Exception):
    """Raise it in a tool to give the model this message as the call's error."""


@dataclass(frozen=True, kw_only=True)
class Tool:
    name: str
    description: str
    # A JSON Schema. The arguments have met it by the time that `call` gets them.
    parameters: dict[str, Any]
    call: Callable[[ToolContext, dict[str, Any]], Awaitable[Any]]
    # Only a call that changes nothing is made again after a crash.
    read_only: bool = False
    approval: bool = False
    timeout_seconds: float | None = None
    # The key of the MCP server that serves it, or the name of the model that a schema tool reads.
    server: str | None = None
    model: str | None = None


@dataclass(frozen=True)
class Toolset:
    """A capability: tools that an agent turns on together, by one name."""

    name: str
    label: str
    description: str
    tools: Sequence[Tool]
