"""Text from models, made fit to quote."""

import re
from collections.abc import Sequence

# What XML forbids. That covers what UTF-8 and PostgreSQL cannot hold, and a terminal's escapes.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def one_line(text: str, length: int) -> str:
    return clipped(" ".join(text[: length * 4].split()), length)


def backticks_for(text: str, least: int) -> str:
    """Enough that nothing in the text can end its Markdown quotation."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str], last: str = "and", most: int = 5) -> str:
    shown = [clipped(name, 120) for name in names[:most]]
    if len(names) > most:
        shown.append(f"{len(names) - most:,} more")
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}" if len(shown) > 1 else "".join(shown)


def natural_order(key: str) -> tuple[str, str]:
    """Sorts `loans_2` before `loans_10`."""
    stem = key.rstrip("0123456789")
    return stem + key[len(stem) :].zfill(12), key
