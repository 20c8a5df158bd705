"""Inserts into the text of TOML, or of a Python list, so that its comments and its layout stay."""

import json
import re
from collections.abc import Iterator

from pilothouse.sandboxes.bootstrap.edits import Document

_TOKEN = re.compile(
    r"""\"\"\"(?:\\.|[^\\])*?\"{3,5}|'''.*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|\#[^\n]*|[\w.-]+|\S""", re.DOTALL
)
_HEADER = re.compile(r"\[\[?([^\]\n]*)\]")


def with_item(document: Document, opening: int, item: str) -> Document:
    """As the last of the list whose bracket is at `opening`."""
    text, tokens = document.text, list(_within(document.text, opening))
    last = tokens[-1]
    quoted = json.dumps(item)
    if len(tokens) == 1:
        return document.inserting(last.end(), quoted)
    if "'" not in item and ('"' in item or tokens[1][0].startswith("'")):
        quoted = f"'{item}'"
    line = text[text.rfind("\n", 0, last.start()) + 1 :].partition("\n")[0]
    rest = text[last.end() :].partition("\n")[0].rstrip("\r")
    if not re.fullmatch(r"\s*(#.*)?", rest):
        return document.inserting(last.end(), f" {quoted}," if last[0] == "," else f", {quoted}")
    indent = line[: len(line) - len(line.lstrip())] or "    "
    longer = document.inserting(last.end() + len(rest), f"\n{indent}{quoted}{',' if last[0] == ',' else ''}")
    return longer if last[0] == "," else longer.inserting(last.end(), ",")


def array_of(document: Document, table: str, key: str) -> int | None:
    """Where the array opens."""
    tokens = _table(document.text, table)
    for name, equals, bracket in zip(tokens, tokens[1:], tokens[2:], strict=False):
        if (name[0].strip("\"'"), equals[0], bracket[0]) == (key, "=", "["):
            return bracket.start()
    return None


def with_key(document: Document, table: str, line: str) -> Document:
    """As the table's last. A table that is not there is added at the end."""
    tokens = _table(document.text, table)
    if not tokens:
        return document.appending(f"\n[{table}]\n{line}\n")
    return document.after_line(document.text.count("\n", 0, tokens[-1].end()) + 1, f"{line}\n")


def _within(text: str, opening: int) -> Iterator[re.Match[str]]:
    """From the bracket up to, and without, the one that closes it."""
    depth = 0
    for token in _tokens(text, opening):
        depth += (token[0] == "[") - (token[0] == "]")
        if not depth:
            return
        yield token


def _table(text: str, name: str) -> list[re.Match[str]]:
    """Its header's tokens too."""
    found, current, depth, previous = [], "", 0, ""
    for token in _tokens(text, 0):
        if not depth and previous != "=" and (header := _HEADER.match(text, token.start())):
            current = re.sub(r"""[\s"']""", "", header[1])
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        previous = token[0]
        if current == name:
            found.append(token)
    return found


def _tokens(text: str, start: int) -> Iterator[re.Match[str]]:
    return (token for token in _TOKEN.finditer(text, start) if not token[0].startswith("#"))
