"""The `sandbox.yml` that an install carries: the checkout's own, with what it lacks put in and its comments kept."""

from collections.abc import Sequence
from typing import Any

import yaml

from pilothouse.sandboxes.guest import defaults
from pilothouse.scoring.suites.reading import decoded, yaml_document
from pilothouse.scoring.suites.values import Misread, field_name, is_null
from pilothouse.scoring.suites.yaml_text import dump_yaml

HEADING = "# How a Pilothouse sandbox boots this repository. `secrets` holds names, and never a value.\n"
# With these, a line that is added may not mean what it says.
UNEDITABLE = (yaml.AliasToken, yaml.DocumentEndToken)


def sandbox_file_with(own: bytes | None, secret_names: Sequence[str]) -> str:
    """It raises `ScoringError` for a file that is malformed."""
    given = HEADING if own is None else decoded(own)
    text = given.replace("\r\n", "\n").replace("\xa0", " ")
    with yaml_document(text.encode()) as document:
        if not (isinstance(document, dict) or is_null(document)):
            raise Misread("It must have keys, each with a colon and a space after it.", (0,))
    fields = document if isinstance(document, dict) else {}
    if not (lacking := _lacking(fields, secret_names)):
        return given
    edited = _edited(text if text.endswith("\n") or not text else text + "\n", fields, lacking)
    return edited.replace("\n", "\r\n") if "\r\n" in given else edited


def _lacking(fields: dict[str, Any], secret_names: Sequence[str]) -> dict[str, Any]:
    """By each key as the file spells it, what is to be added to its value."""
    spelling = {field_name(key): key for key in fields}
    setup, secrets = spelling.get("setup", "setup"), spelling.get("secrets", "secrets")
    lacking: dict[str, Any] = {setup: list(defaults.SETUP)} if is_null(fields.get(setup)) else {}
    listed = _entries(fields.get(secrets))
    if names := sorted(set(secret_names).difference(map(str, listed))):
        lacking[secrets] = dict.fromkeys(names, "") if isinstance(listed, dict) else names
    return lacking


def _entries(value: Any) -> Any:
    return value if isinstance(value, dict | list) else [] if is_null(value) else [value]


def _edited(text: str, fields: dict[str, Any], lacking: dict[str, Any]) -> str:
    whole = {key: _joined(_entries(fields.get(key)), added) for key, added in lacking.items()}
    root = yaml.compose(text, yaml.BaseLoader)
    is_plain = isinstance(root, yaml.MappingNode) and not root.flow_style and root.start_mark.column == 0
    if not (is_plain or root is None) or any(isinstance(token, UNEDITABLE) for token in yaml.scan(text)):
        return dump_yaml(fields | whole)
    lines, pairs = text.splitlines(keepends=True), root.value if root else []
    for key, value in reversed(pairs):
        if key.value not in lacking:
            continue
        if isinstance(value, yaml.CollectionNode) and not value.flow_style:
            first = lines[value.start_mark.line]
            indent, end = first[: len(first) - len(first.lstrip())], _line_after(value)
            lines[end:end] = [indent + line for line in _block(lacking[key.value])]
        else:
            lines[key.start_mark.line : _line_after(value)] = _keyed(key.value, whole[key.value])
    return "".join([*lines, *(line for key in lacking if key not in fields for line in _keyed(key, whole[key]))])


def _joined(entries: Any, added: Any) -> Any:
    return entries | added if isinstance(added, dict) else [*entries, *added]


def _line_after(node: Any) -> int:
    """A block's own end is past the comments that follow it, which belong to the next key."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return int(node.end_mark.line + bool(node.end_mark.column))


def _keyed(key: str, entries: Any) -> list[str]:
    return [f"{key}:\n", *(f"  {line}" for line in _block(entries))]


def _block(entries: Any) -> list[str]:
    if isinstance(entries, dict):
        return dump_yaml(entries).splitlines(keepends=True)
    return [dump_yaml({"item": each}).replace("item:", "-", 1) for each in entries]
