"""Pasted text: a message on each line, under headings, with options after a spaced pipe."""

import re
from collections.abc import Iterator
from typing import Any

from pilothouse.scoring.scenarios import Scenario
from pilothouse.scoring.suites.limits import check_count
from pilothouse.scoring.suites.scenario_fields import EXPECTATIONS, scenario_of
from pilothouse.scoring.suites.values import Misread, field_name, on_line

_HASH_HEADING = re.compile(r"#+\s+(\S.*)")
_BOLD_HEADING = re.compile(r"\*\*([^*]+)\*\*\s*(?::|—.*)?")
# With the bullets that word processors put on the clipboard.
_MARKER = re.compile(r"(?:[-*•◦▪●○■‣·–\uf0b7\uf0a7]|\d+[.)])(?:\s+|$)|o\t")
# A web page's zero-width spaces, and a terminal's colours.
_UNSEEN = re.compile(r"\u200b|\x1b\[[0-9;]*m")
_RULE = re.compile(r"[-*_=#]+|```\w*")
_PIPE = re.compile(r"(?<=\s)\|(?=\s)")
_OPTION = re.compile(r"(tools|contains|not[_ -]contains|key|group|notes)\s*:(.*)", re.IGNORECASE | re.ASCII | re.DOTALL)
# The comma of a pattern's {1,3} separates nothing.
_SEPARATOR = re.compile(r"[;\n]|,(?!\d*\})")
_BACKTICKED = re.compile(r"`([^`]+)`\s*[-–—]?(.*)", re.DOTALL)
_EMPHASIS = re.compile(r"\*\*|__|`")
# A spreadsheet puts a cell in quotes when it holds a line break or a quote.
_QUOTED_CELL = re.compile(r'"((?:[^"]|"")*+)"[ \t]*(?:\n|\Z)')
_LINE = re.compile("([^\n\v\f\u2028\u2029]*).?", re.DOTALL)


def split_list(text: str) -> list[str]:
    return [item.strip() for item in _SEPARATOR.split(text) if item.strip()]


def read_lines(text: str) -> list[Scenario]:
    scenarios: list[Scenario] = []
    group = None
    for number, line in _lines(_UNSEEN.sub("", text).replace("\xa0", " ")):
        if heading := _heading(line):
            group = heading
        elif (fields := _fields(line, group))["prompt"]:
            try:
                scenarios.append(scenario_of(fields, ()))
            except Misread as error:
                raise on_line(number, error) from None
            check_count(len(scenarios))
    if len(scenarios) > 1 and all("\t" in scenario.prompt for scenario in scenarios):
        raise on_line(1, "These rows have several columns. Add a first row that names them, one of them `prompt`.")
    return scenarios


def _lines(text: str) -> Iterator[tuple[int, str]]:
    start, number = 0, 1
    while start < len(text):
        cell = _QUOTED_CELL.match(text, start)
        if cell and ("\n" in cell[1] or '""' in cell[1]):
            found, line = cell, cell[1].replace('""', '"').strip()
        else:
            found = _LINE.match(text, start)  # type: ignore[assignment]  # It matches anything.
            line = found[1].strip()
        if line and not _RULE.fullmatch(line):
            yield number, line
        start, number = found.end(), number + found[0].count("\n")


def _heading(line: str) -> str | None:
    if marked := _HASH_HEADING.fullmatch(line) or _BOLD_HEADING.fullmatch(line):
        title = marked[1]
    elif line.endswith(":") and len(line) <= 80 and not ("?" in line or _MARKER.match(line) or _PIPE.search(line)):
        title = line
    else:
        return None
    return _EMPHASIS.sub("", title).strip().removesuffix(":").strip()


def _fields(line: str, group: str | None) -> dict[str, Any]:
    marker = _MARKER.match(line)
    first, *pieces = (piece.strip() for piece in _PIPE.split(line[marker.end() :] if marker else line))
    fields: dict[str, Any] = {"group": group}
    kept = [first]
    for piece in pieces:
        option = _OPTION.fullmatch(piece)
        if option is None:
            kept.append(piece)
        elif (name := field_name(option[1])) in EXPECTATIONS:
            fields.setdefault(name, []).extend(split_list(option[2]))
        elif option[2].strip():
            fields[name] = option[2].strip()
    prompt = " | ".join(kept)
    if backticked := _BACKTICKED.fullmatch(prompt):
        notes = f"{backticked[2].strip()} {fields.get('notes', '')}".strip()
        return {**fields, "prompt": backticked[1].strip(), "notes": notes}
    return {**fields, "prompt": _EMPHASIS.sub("", prompt).strip()}
