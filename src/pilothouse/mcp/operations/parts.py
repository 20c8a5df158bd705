"""Reading what does not fit in one reply: as much as fits first, and then any part of it in pages."""

from collections.abc import Iterable
from itertools import accumulate, islice, takewhile
from typing import Annotated, Any

from pydantic import BaseModel, Field

from pilothouse.core.errors import Invalid
from pilothouse.mcp.operations.bounding import (
    LONGEST_TEXT,
    MOST_ITEMS,
    MOST_TOKENS_OF_CONTENT,
    as_json,
    content_tokens,
    cut_down,
    cut_text,
)
from pilothouse.mcp.operations.masking import masked
from pilothouse.mcp.operations.operation import Call

Json = dict[str, Any]
Offset = Annotated[int, Field(ge=0, le=10**9, description="The `next_offset` of the page before")]
PartPath = Annotated[str, Field(max_length=2000)]

# In tokens. The rest of a reply's limit is for the fields around what is sized here.
ROOM = MOST_TOKENS_OF_CONTENT - 500
PAGE_TEXT = "part_text"


class PartPage(BaseModel):
    part: str
    total: int = Field(description="Items or characters")
    offset: int
    next_offset: int | None
    items: list[Any] | None = None
    part_text: str | None = Field(None, description="Anything but a list comes as text")


def size_of(value: Any) -> int:
    """In tokens, once it is cut as usual."""
    data = as_json(value)
    return int(content_tokens(data if len(data) <= LONGEST_TEXT else as_json(cut_down(value)))) + 1


def fitting(items: Iterable[Any], room: int) -> list[Any]:
    """The first of them, as many as fit."""
    first = list(islice(items, MOST_ITEMS))
    if len(data := as_json(first)) < room * 4 and content_tokens(data) <= room:
        return first
    return first[: sum(1 for _ in takewhile(lambda size: size <= room, accumulate(map(size_of, first))))]


def opening(call: Call, text: str, room: int) -> tuple[str, int | None]:
    """The text, or as much as fits and a mark, with the offset of the rest."""
    text = masked(call, text)
    if len(shown := _stretch(text, 0, room)) == len(text):
        return text, None
    return cut_text(text, len(shown)), len(shown)


def read_part(call: Call, whole: Json, part: str, offset: int) -> PartPage:
    value = _value_at(whole, part)
    if not isinstance(value, list):
        value = masked(call, value)
        value = value if isinstance(value, str) else as_json(value).decode()
    if offset > len(value):
        raise Invalid(f"offset: {part} ends at {len(value)}.")
    page = PartPage(part=part, total=len(value), offset=offset, next_offset=None)
    if isinstance(value, list):
        page.items = fitting(islice(value, offset, None), ROOM) or value[offset : offset + 1]
    else:
        page.part_text = _stretch(value, offset, ROOM)
    if (end := offset + len(page.items or page.part_text or "")) < len(value):
        page.next_offset = end
    return page


def _stretch(text: str, offset: int, room: int) -> str:
    shown = text[offset : offset + room * 4]
    while (size := int(content_tokens(as_json(shown)))) > room:
        shown = shown[: len(shown) * room // size]
    return shown


def _value_at(value: Any, path: str) -> Any:
    """The steps of a path are joined by dots, which an attribute's name may hold too."""
    rest = path
    while rest:
        step = rest.partition(".")[0]
        if isinstance(value, dict):
            names = [name for name in value if f"{rest}.".startswith(f"{name}.")]
            if not names:
                raise Invalid(f"part: There is no {step[:100]!r} here. There are: {', '.join(list(value)[:50])}.")
            value = value[step := max(names, key=len)]
        elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            held = f"a list of {len(value)}, numbered from 0" if isinstance(value, list) else "a single value"
            raise Invalid(f"part: There is no {step[:100]!r} in what comes before it, which is {held}.")
        rest = rest[len(step) + 1 :]
    return value
