"""Turns a model or a table into its three tools."""

from collections.abc import Callable, Sequence
from typing import Any

from pilothouse.runs.tools.tool import Tool


def schema_tools(
    model: Any,
    *,
    filterable: Sequence[str],
    returns: Sequence[str],
    scope: Callable[[Any], Any] | None = None,
    engine: Any = None,
    name: str | None = None,
) -> list[Tool]:
    raise NotImplementedError
