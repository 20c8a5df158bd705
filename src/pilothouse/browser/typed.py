"""Masks what a browser tool call typed, in that call's own arguments and outcome."""

from collections.abc import Callable
from typing import Any

from pilothouse.browser.hiding import hider

MASK = "[REDACTED]"
# Playwright's MCP server has the same tools, and names a prompt's answer `promptText`.
_TYPED_IN = {"browser_type": ("text",), "browser_handle_dialog": ("text", "promptText"), "browser_fill_form": ()}


def without_typed(name: str, arguments: Any, *outcomes: Any) -> tuple[Any, ...]:
    """The arguments, and then each outcome, such as a result and an error. Those of other tools are unchanged."""
    tool = next((each for each in _TYPED_IN if name.endswith(each)), None)
    if tool is None:
        return arguments, *outcomes
    if not isinstance(arguments, dict):  # They did not parse, so any of it may be what was typed.
        return arguments and MASK, *(_each_text(each, hider([str(arguments)], MASK, 1)) for each in outcomes)
    typed: list[str] = []

    def masked(fields: Any, keys: tuple[str, ...]) -> Any:
        if not isinstance(fields, dict):
            return MASK
        found = [key for key in keys if fields.get(key) not in (None, "")]
        typed.extend(str(fields[key]) for key in found)
        return fields | dict.fromkeys(found, MASK)

    arguments = masked(arguments, _TYPED_IN[tool])
    if tool == "browser_fill_form" and (fields := arguments.get("fields")):
        arguments["fields"] = [masked(field, ("value",)) for field in fields] if isinstance(fields, list) else MASK
    hide = hider(typed, MASK, 1)
    return arguments, *(_each_text(each, hide) for each in outcomes)


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    """Keys stay, since "text" may be typed too."""
    if isinstance(value, dict):
        return {key: _each_text(inner, change) for key, inner in value.items()}
    if isinstance(value, list):
        return [_each_text(inner, change) for inner in value]
    return change(value) if isinstance(value, str) else value
