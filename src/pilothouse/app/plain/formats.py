"""How figures and texts read on the pages. Times are in UTC, since the viewer's zone takes a script to learn."""

import json
from datetime import UTC, datetime

from markdown_it import MarkdownIt
from markupsafe import Markup

from pilothouse.scoring.formats.display import NOTHING, duration

LONGEST_MARKDOWN = 20_000

_markdown = MarkdownIt("js-default", {"breaks": True}).disable("image")


def count(value: float | None) -> str:
    if value is None:
        return NOTHING
    for size, suffix in ((1e9, "B"), (1e6, "M")):
        if value >= size:
            return f"{value / size:,.1f}{suffix}"
    return f"{round(value / 1000, 1):g}k" if value >= 10_000 else f"{value:,.0f}"


def money(dollars: float | None, estimated: bool = False) -> str:
    if dollars is None:
        return NOTHING
    places = 2 if dollars >= 1 or dollars == 0 else 4 if dollars >= 0.0001 else 6
    return f"{'~' if estimated else ''}${dollars:,.{places}f}"


def moment(at: datetime, pattern: str = "%b %d, %H:%M:%S") -> str:
    return at.astimezone(UTC).strftime(pattern)


def data(value: object) -> str:
    if isinstance(value, str):
        return value
    line = json.dumps(value, ensure_ascii=False)
    return line if len(line) <= 80 else json.dumps(value, indent=2, ensure_ascii=False)


def markdown(text: str) -> str:
    """Raw HTML stays text, and an image becomes a link."""
    if len(text) > LONGEST_MARKDOWN:
        return Markup('<p class="text">{}</p>').format(text)
    tokens = _markdown.parse(text)
    for token in tokens:
        if token.attrs.pop("style", None) == "text-align:right":  # The content security policy forbids inline styles.
            token.attrs["class"] = "number"
    return Markup(_markdown.renderer.render(tokens, _markdown.options, {}))


FILTERS = {function.__name__: function for function in (count, duration, money, moment, data, markdown)}
