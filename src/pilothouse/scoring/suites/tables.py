"""Rows under a header with a prompt column: CSV, cells pasted from a spreadsheet, or a Markdown table."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from pilothouse.scoring.scenarios import Scenario
from pilothouse.scoring.suites.limits import check_count
from pilothouse.scoring.suites.lines import split_list
from pilothouse.scoring.suites.scenario_fields import EXPECTATIONS, PROMPT_NAMES, listed_scenario
from pilothouse.scoring.suites.values import Misread, field_name, on_line

# A title and a few remarks may stand above the header.
_HEADER_WITHIN = 12
_LISTS = (*EXPECTATIONS, "tags")
_OTHER_COLUMNS = ("key", "group", "notes", *_LISTS)
_ALIASES = {"expected_tools": "tools", "tool": "tools", **{f"{name}s": name for name in PROMPT_NAMES}}
_COLUMN_NAME = re.compile(r"[^\s?!:]{0,40}(?: [^\s?!:]{1,40}){0,3}")
_UNESCAPED_PIPE = re.compile(r"(?<!\\)\|")
_SPACES_AFTER_QUOTE = re.compile(r'(?<!")" +$')
_MARKDOWN_RULE = re.compile(r"[-:| ]+")


class Header(NamedTuple):
    line: int
    delimiter: str
    cells: list[str]


def _column(cell: str) -> str:
    name = field_name(cell)
    return _ALIASES.get(name, name)


def find_header(text: str) -> Header | None:
    filled = ((number, line) for number, line in enumerate(io.StringIO(text), 1) if line.strip())
    lacks_prompt = None
    for index, (number, line) in enumerate(islice(filled, _HEADER_WITHIN)):
        if len(line) > 4000 or (index and not any(name in line.lower() for name in PROMPT_NAMES)):
            continue
        for delimiter in "\t,;|":
            try:
                cells = next(_rows(line, delimiter, number), (0, []))[1]
            except ValueError:
                continue
            prose = ", " in line or "; " in line
            if _is_header(cells, first=index == 0, prose=prose):
                return Header(number, delimiter, cells)
            if index == 0 and _names_other_columns(cells, prose=prose):
                lacks_prompt = number
    if lacks_prompt:
        raise on_line(lacks_prompt, "These columns have no prompt. Name the one that holds the messages `prompt`.")
    return None


def _names_other_columns(cells: list[str], *, prose: bool) -> bool:
    """Read as lines, such a table would lose its expectations, and every row would pass."""
    known = sum(_column(cell) in _OTHER_COLUMNS for cell in cells)
    return len(cells) > 1 and known >= (2 if prose else 1) and all(_COLUMN_NAME.fullmatch(cell) for cell in cells)


def _is_header(cells: list[str], *, first: bool, prose: bool) -> bool:
    columns = {_column(cell) for cell in cells}
    if columns.isdisjoint(PROMPT_NAMES):
        return False
    if len(cells) == 1:
        return first
    # "Question, where is my order" is a message.
    if prose and columns.isdisjoint(("prompt", *_OTHER_COLUMNS)):
        return all(" " not in cell for cell in cells) and first
    return not prose or all(_COLUMN_NAME.fullmatch(cell) for cell in cells)


def _rows(text: str, delimiter: str, first_line: int) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(text)
    if delimiter == "|":
        for number, line in enumerate(lines, first_line):
            if not _MARKDOWN_RULE.fullmatch(line.strip()):
                cells = _UNESCAPED_PIPE.split(line.strip().removeprefix("|").removesuffix("|"))
                yield number, [cell.strip().replace("\\|", "|") for cell in cells]
        return
    reader = csv.reader(
        (_SPACES_AFTER_QUOTE.sub('"', line) for line in lines), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    number = first_line
    try:
        for cells in reader:
            yield number, [cell.strip() for cell in cells]
            number = first_line + reader.line_num
    except csv.Error as error:
        advice = 'Close the cell\'s quotes, and write a quote inside it as "".'
        raise on_line(number, f"This row cannot be read: {error}. {advice}") from None


def read_table(text: str, header: Header) -> list[Scenario]:
    columns = [_column(cell) for cell in header.cells]
    for name in columns:
        if name and columns.count(name) > 1:
            raise on_line(header.line, f"Two columns are named `{name[:60]}`.")
    body = "".join(islice(io.StringIO(text), header.line, None))
    scenarios = []
    for number, cells in _rows(body.replace("\xa0", " "), header.delimiter, header.line + 1):
        if not any(cells) or cells == header.cells:
            continue
        if any(cells[len(columns) :]):
            raise on_line(
                number, f"This row has more cells than the header. Put text that has `{header.delimiter}` in quotes."
            )
        try:
            scenario = listed_scenario(_fields(header.cells, columns, cells), ())
        except Misread as error:
            raise on_line(number, error) from None
        if scenario is None:
            raise on_line(number, "This row has no prompt.")
        scenarios.append(scenario)
        check_count(len(scenarios))
    return scenarios


def _fields(titles: list[str], columns: list[str], cells: list[str]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for title, name, cell in zip(titles, columns, cells, strict=False):
        if name and cell:
            fields[name if name in (*_LISTS, *PROMPT_NAMES) else title] = split_list(cell) if name in _LISTS else cell
    return fields
