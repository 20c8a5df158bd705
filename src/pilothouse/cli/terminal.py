"""What a command prints. Text from a console or a model is never markup, and cannot steer the terminal."""

import json
import os
import re
import sys
import textwrap
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Any, TextIO

from typer import style

from pilothouse.cli.exits import CommandError
from pilothouse.cli.files import replacing

# C0 and C1 controls, the marks that reverse text, and halves of surrogate pairs.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan", "d": "bold"}


def visible(text: str, keep: str = "") -> str:
    """Spells out each control character that is not in `keep`."""
    return _CONTROLS.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text)


def painted(text: str, colour: str) -> str:
    """On a terminal that wants it. The colour may be `bold` or `dim`."""
    if not (colour and sys.stdout.isatty()) or os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return text
    if colour == "bold":
        return style(text, bold=True)
    return style(text, dim=True) if colour == "dim" else style(text, colour)


def print_painted_diff(diff: str) -> None:
    """To read, and not to apply: control characters are spelled out."""
    for line in diff.removesuffix("\n").split("\n"):
        print(painted(visible(line.removesuffix("\r"), keep="\t"), _DIFF_COLOURS.get(line[:1], "")))


def fitted(text: str, width: int) -> str:
    """Padded or cut to so many of the terminal's cells, of which some characters take two."""
    from rich.cells import cell_len, set_cell_size

    text = visible(text[: width * 4])
    return set_cell_size(text, width) if cell_len(text) <= width else set_cell_size(text, width - 1) + "…"


def moment(timestamp: str) -> str:
    """Local time on a terminal, and UTC in a pipe."""
    at = datetime.fromisoformat(timestamp)
    return f"{at.astimezone():%Y-%m-%d %H:%M:%S}" if sys.stdout.isatty() else f"{at:%Y-%m-%dT%H:%M:%SZ}"


def remark(text: str) -> None:
    """For the person, and not for the program that reads the output."""
    print(visible(text), file=sys.stderr)


def wrapped(line: str, width: int) -> list[str]:
    from rich.cells import cell_len, chop_cells

    if cell_len(line) <= width:
        return [line]
    return [piece for each in textwrap.wrap(line, width, break_on_hyphens=False) for piece in chop_cells(each, width)]


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def write_document(text: str, path: Path | None) -> None:
    """To the file, whose folder is made if need be, or else to standard output."""
    if path is None:
        print((visible(text, keep="\n\t") if sys.stdout.isatty() else text).removesuffix("\n"))
        return
    write_pieces([text], path)


def write_pieces(pieces: Iterable[str | bytes], path: Path | None) -> None:
    """A document that comes bit by bit. If it breaks off, the file stays as it was."""
    if path is None:
        is_shown = sys.stdout.isatty()
        _write(sys.stdout, (visible(each, "\n\t") if is_shown and isinstance(each, str) else each for each in pieces))
        return
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            _write(file, pieces)
    except OSError as error:
        raise CommandError(f"Cannot write {path}: {error.strerror}.") from None


def _write(file: TextIO, pieces: Iterable[str | bytes]) -> None:
    for piece in pieces:
        if isinstance(piece, str):
            file.write(piece)
        else:
            file.buffer.write(piece)
