"""What neither a recorded action nor a timeline shows: what a browser tool typed, and the browser's stored state."""

import json
import re
from typing import Any
from urllib.parse import quote, quote_plus

from pilothouse.access.scrubber import MASK
from pilothouse.recordings.payloads import BROWSER_STATE_KEYS
from pilothouse.telemetry.values import as_text

_MASK = MASK.decode()
_DEEPEST = 100
_TYPED_UNDER = {
    "browser_type": {"text"},
    "browser_fill_form": {"value"},
    "browser_handle_dialog": {"text", "promptText", "prompt_text"},
}
# A shorter value is masked only as a whole word, or a quantity of 1 would blot out every ref and price on the page.
_TELLING_LENGTH = 4


def without_browser_state(value: Any, depth: int = 0) -> Any:
    if not isinstance(value, dict | list):
        return value
    if depth > _DEEPEST:
        return "(nested too deeply to show)"
    if isinstance(value, list):
        return [without_browser_state(item, depth + 1) for item in value]
    return {key: without_browser_state(item, depth + 1) for key, item in value.items() if key not in BROWSER_STATE_KEYS}


def mask_typed(tool: str, arguments: Any, outcome: Any) -> tuple[Any, Any]:
    """One call's arguments and whatever came of it. An MCP server's tool may have the server's name in front."""
    keys = next((keys for name, keys in _TYPED_UNDER.items() if tool.endswith(name)), None)
    if keys is None or arguments is None:
        return arguments, outcome
    typed: list[str] = []
    # Arguments that did not parse hold the text somewhere.
    arguments = _taken_out(arguments, keys, typed) if isinstance(arguments, dict) else _MASK
    forms = sorted({form for text in typed if text.strip() for form in _forms(text)}, key=len, reverse=True)
    if not forms:
        return arguments, outcome
    patterns = (re.escape(f) if len(f) >= _TELLING_LENGTH else rf"(?<!\w){re.escape(f)}(?!\w)" for f in forms)
    pattern = re.compile("|".join([re.escape(_MASK), *patterns]))
    return _blotted(arguments, pattern), _blotted(outcome, pattern)


def _taken_out(value: Any, keys: set[str], typed: list[str]) -> Any:
    if isinstance(value, list):
        return [_taken_out(item, keys, typed) for item in value]
    if not isinstance(value, dict):
        return value
    masked = {}
    for key, item in value.items():
        # Some models send the list of fields as a string.
        if item is not None and (key in keys or (key == "fields" and isinstance(item, str))):
            typed.append(as_text(item))
            masked[key] = _MASK
        else:
            masked[key] = _taken_out(item, keys, typed)
    return masked


def _forms(text: str) -> set[str]:
    """As typed, as a snapshot or a line of code quotes it, and as an address holds it."""
    quoted = {json.dumps(text)[1:-1], json.dumps(text, ensure_ascii=False)[1:-1], text.replace("'", "\\'")}
    return {text, " ".join(text.split()), *quoted, quote(text, safe=""), quote(text), quote_plus(text)}


def _blotted(value: Any, pattern: re.Pattern[str]) -> Any:
    if isinstance(value, dict):
        return {key: _blotted(item, pattern) for key, item in value.items()}
    if isinstance(value, list):
        return [_blotted(item, pattern) for item in value]
    return pattern.sub(_MASK, value) if isinstance(value, str) else value
