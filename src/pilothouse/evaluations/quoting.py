"""Markdown for a coding agent, in which quoted text cannot end its quotation."""

from collections.abc import Sequence

from pilothouse.scoring.text import backticks_for


def bullets(*items: str) -> str:
    return "\n".join(f"- {item}" for item in items)


def code(text: str) -> str:
    mark, text = backticks_for(text, 1), " ".join(text.splitlines())
    return f"{mark} {text} {mark}" if len(mark) > 1 else f"{mark}{text}{mark}"


def codes(texts: Sequence[str]) -> str:
    return ", ".join(map(code, texts))


def quoted(title: str, text: str, most: int | None = None) -> str:
    if most and len(text) > most:
        title, text = f"{title} (the first {most} characters)", text[:most]
    fence = backticks_for(text, 3)
    return f"{title}:\n\n{fence}text\n{text}\n{fence}"
