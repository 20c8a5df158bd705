"""Reading what does not fit in one reply: as much as fits first, and then any part of it in pages."""

from collections.abc import Iterable
from typing import Annotated, Any

import msgspec
from pydantic import BaseModel, Field

from pilothouse.access.scrubber import scrubbed
from pilothouse.core.errors import Invalid
from pilothouse.mcp.operations.operation import Call

Json = dict[str, Any]
Offset = Annotated[int, Field(ge=0, le=10**9, description="The `next_offset` of the page before")]
PartPath = Annotated[str, Field(max_length=2000)]

# In tokens. The rest of a reply's limit is for the fields around what is sized here.
ROOM = 22_000
PAGE_TEXT = "part_text"


class PartPage(BaseModel):
    part: str
    total: int = Field(description="Items or characters")
    offset: int
    next_offset: int | None
    items: list[Any] | None = None
    part_text: str | None = Field(None, description="Anything but a list comes as text")


def size_of(value: Any) -> int:
    return len(msgspec.json.encode(value)) // 2


def fitting(items: Iterable[Any], room: int) -> list[Any]:
    """The first of them, as many as fit."""
    kept = []
    for item in items:
        if (room := room - size_of(item)) < 0:
            break
        kept.append(item)
    return kept


def masked(call: Call, value: Any) -> Any:
    """Before text is cut: the halves of a secret would pass the mask that every reply goes through."""
    return scrubbed(value, call.evaluations.platform.vault.scrubber(call.caller.tenant_id))


def opening(call: Call, text: str, room: int) -> tuple[str, int | None]:
    """The text, or as much as fits and a mark, with the offset of the rest."""
    text = masked(call, text)
    if len(shown := _stretch(text, 0, room)) == len(text):
        return text, None
    return f"{shown}…[truncated: {len(text) - len(shown)} more characters]", len(shown)


def read_part(call: Call, whole: Json, part: str, offset: int) -> PartPage:
    value = _value_at(whole, part)
    if not isinstance(value, list):
        value = masked(call, value)
        value = value if isinstance(value, str) else msgspec.json.encode(value).decode()
    if offset > len(value):
        raise Invalid(f"offset: {part} ends at {len(value)}.")
    if isinstance(value, list):
        shown: Any = fitting(value[offset:], ROOM) or value[offset : offset + 1]
    else:
        shown = _stretch(value, offset, ROOM)
    end = offset + len(shown)
    content = {"items" if isinstance(value, list) else PAGE_TEXT: shown}
    return PartPage(part=part, total=len(value), offset=offset, next_offset=end if end < len(value) else None, **content)


def _stretch(text: str, offset: int, room: int) -> str:
    shown = text[offset : offset + room * 4]
    while (size := len(msgspec.json.encode(shown)) // 2) > room:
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
