"""Markdown for a coding agent, in which quoted text cannot end its quotation."""

import re
from collections.abc import Sequence


def bullets(*items: str) -> str:
    return "\n".join(f"- {item}" for item in items)


def _backticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])


def code(text: str) -> str:
    mark, text = _backticks(text, 1), " ".join(text.splitlines())
    return f"{mark} {text} {mark}" if len(mark) > 1 else f"{mark}{text}{mark}"


def codes(texts: Sequence[str]) -> str:
    return ", ".join(map(code, texts))


def quoted(title: str, text: str, most: int | None = None) -> str:
    if most and len(text) > most:
        title, text = f"{title} (the first {most} characters)", text[:most]
    fence = _backticks(text, 3)
    return f"{title}:\n\n{fence}text\n{text}\n{fence}"
