"""Tables that fit the terminal without breaking an id or a name, which people copy."""

import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from pilothouse.cli.terminal import fitted, painted, visible, wrapped

GAP, LONGEST_WHOLE_WORD = "  ", 48

# Text, or text and its colour.
Cell = str | tuple[str, str]
Row = list[tuple[str, str]]


def print_table(columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """On a terminal it is coloured and wraps. In a pipe or a log each row is one line."""
    table = [[(visible(column), "bold") for column in columns]] + [
        [(visible(cell), "") if isinstance(cell, str) else (visible(cell[0]), cell[1]) for cell in row] for row in rows
    ]
    texts = [[text for text, _ in column] for column in zip(*table, strict=True)]
    room = shutil.get_terminal_size().columns
    if not sys.stdout.isatty():
        longest = [max(map(len, column)) for column in texts]
        lines = (GAP.join(map(str.ljust, row, longest)) for row in zip(*texts, strict=True))
        print("\n".join(map(str.rstrip, lines)))
    elif widths := _widths(texts, room - len(GAP) * (len(columns) - 1)):
        print("\n".join(line for row in table for line in _in_columns(row, widths)))
    else:
        print("\n".join(line for row in table[1:] for line in _as_record(columns, row, room)))


def _widths(columns: list[list[str]], room: int) -> list[int] | None:
    """The widest give way first. None if words would have to break."""
    from rich.cells import cell_len

    widths = [min(max(1, *map(cell_len, column)), room) for column in columns]
    words = [max(map(cell_len, " ".join(column).split()), default=1) for column in columns]
    least = [min(word, LONGEST_WHOLE_WORD) for word in words]
    if sum(least) > room:
        return None
    while sum(widths) > room:
        widths[max(range(len(widths)), key=lambda place: widths[place] - least[place])] -= 1
    return widths


def _in_columns(row: Row, widths: list[int]) -> Iterator[str]:
    cells = [wrapped(text, width) for (text, _), width in zip(row, widths, strict=True)]
    for line in zip_longest(*cells, fillvalue=""):
        parts = zip(line, widths, row, strict=True)
        yield GAP.join(painted(fitted(text, width), colour) for text, width, (_, colour) in parts).rstrip()


def _as_record(columns: Sequence[str], row: Row, room: int) -> Iterator[str]:
    yield painted(row[0][0], "bold")
    room, lines = max(room - len(GAP), 2), [""]
    for fact in (f"{name}: {text}" for name, (text, _) in zip(columns[1:], row[1:], strict=True) if text):
        if lines[-1] and len(lines[-1]) + len(GAP) + len(fact) > room:
            lines.append("")
        lines[-1] += GAP * bool(lines[-1]) + fact
    yield from (GAP + piece for line in lines for piece in wrapped(line, room))
