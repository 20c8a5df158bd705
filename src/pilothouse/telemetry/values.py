"""Reading the loosely typed values that spans carry."""

import ast
import json
import re
from collections.abc import Callable
from typing import Any

import msgspec

MAX_DEPTH = 64
# Parsing a Python literal takes about a hundred times the text's size in memory.
_MAX_LITERAL = 2_000_000
_SURROGATE = re.compile("[\ud800-\udfff]")
_decode = msgspec.json.Decoder().decode
_encode = msgspec.json.Encoder(enc_hook=str).encode


def printable(text: str) -> str:
    """Puts visible stand-ins for NUL and lone surrogates, which databases and UTF-8 cannot hold."""
    text = text.replace("\0", "␀")
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def map_strings(value: Any, change: Callable[[str], str], depth: int = 0) -> Any:
    """A copy of a JSON value with `change` applied to each string, keys included."""
    if isinstance(value, str):
        return change(value)
    if depth > MAX_DEPTH:
        raise ValueError(f"a value is nested more than {MAX_DEPTH} levels deep")
    if isinstance(value, dict):
        return {change(str(key)): map_strings(item, change, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_strings(item, change, depth + 1) for item in value]
    return value


def load_json(text: str) -> Any:
    """Raises ValueError. Integers keep all their digits, and every string comes back printable."""
    try:
        if "\\" not in text or "\\u0000" not in text:  # One character is far quicker to look for.
            try:
                return _decode(text)
            except msgspec.DecodeError:
                pass  # Python's own parser also takes NaN and lone surrogates, which Python's encoder writes.
        return map_strings(json.loads(text), printable)
    except RecursionError:
        raise ValueError("the JSON is nested too deeply") from None


def structured(value: Any) -> Any:
    """The object or list that a JSON string or a Python repr spells; any other value as it is."""
    if not isinstance(value, str) or not value.lstrip().startswith(("[", "{")):
        return value
    try:
        return load_json(value)
    except ValueError:
        if len(value) > _MAX_LITERAL or "'" not in value:
            return value
    try:
        return map_strings(ast.literal_eval(value), printable)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return value


def parsed(value: Any) -> Any:
    """Like `structured`, for answers: a JSON number, string or boolean is read too, and deep nesting stays text."""
    try:
        result = structured(value)
        return map_strings(load_json(value) if isinstance(result, str) else result, str)
    except ValueError:
        return value


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else _encode(value).decode()


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def as_dict(value: Any) -> dict[str, Any]:
    value = structured(value)
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    value = structured(value)
    return value if isinstance(value, list) else []


def as_name(value: Any) -> str | None:
    """A short label. Ids are often sent as numbers, and JSON strings sometimes keep their quotes."""
    if type(value) is str:
        return (value.strip('"') if '"' in value else value)[:200] or None
    return str(value) if type(value) is int else None


def as_amount(value: Any) -> float | None:
    """A count or a price, which some libraries send as text. None unless it is one that could be real."""
    try:
        number = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return number if 0 <= number <= 1e10 else None


def as_count(value: Any) -> int | None:
    if type(value) is int and 0 <= value <= 10**10:
        return value
    number = as_amount(value)
    return None if number is None else int(number)


def unflatten(attributes: dict[str, Any], prefix: str) -> list[Any]:
    """The list that keys such as `PREFIX0.tool_calls.1.name` spell."""
    tree: dict[str, Any] = {}
    for key, value in attributes.items():
        if key.startswith(prefix):
            *path, leaf = key[len(prefix) :].split(".", 16)
            node = tree
            for step in path:
                if not isinstance(node.get(step), dict):
                    node[step] = {}
                node = node[step]
            node.setdefault(leaf, value)
    return as_list(_numbered_to_lists(tree))


def _numbered_to_lists(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    if numbered := [key for key in node if key.isdecimal() and len(key) < 10]:
        return [_numbered_to_lists(node[key]) for key in sorted(numbered, key=int)]
    return {key: _numbered_to_lists(value) for key, value in node.items()}
