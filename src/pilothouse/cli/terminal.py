"""What a command prints. Text from a console or a model is never markup, and cannot steer the terminal."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pilothouse.cli.exits import CommandError

# C0 and C1 controls, the marks that reverse text, and halves of surrogate pairs.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

# Text, or text and its colour.
Cell = str | tuple[str, str]


def visible(text: str, keep: str = "") -> str:
    """Spells out each control character that is not in `keep`."""
    return _CONTROLS.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """On a terminal it is coloured and wraps. In a pipe or a log each row is one line."""
    cells = [
        [(visible(cell), "") if isinstance(cell, str) else (visible(cell[0]), cell[1]) for cell in row] for row in rows
    ]
    if not sys.stdout.isatty():
        lines = [list(columns), *([text for text, _ in row] for row in cells)]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        print("\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines))
        return
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in columns:
        table.add_column(Text(visible(column)), overflow="fold")
    for row in cells:
        table.add_row(*(Text(text, style) for text, style in row))
    Console().print(table)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def write_document(text: str, path: Path | None) -> None:
    """To the file, whose folder is made if need be, or else to standard output."""
    if path is None:
        print((visible(text, keep="\n\t") if sys.stdout.isatty() else text).removesuffix("\n"))
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise CommandError(f"Cannot write {path}: {error.strerror}.") from None
