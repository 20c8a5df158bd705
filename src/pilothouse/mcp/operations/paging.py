"""Pages that end where a reply would grow too long, so that going on from `next_offset` misses nothing."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, Field
from pydantic_core import to_jsonable_python

from pilothouse.mcp.operations.parts import ROOM, fitting, size_of

Item = TypeVar("Item")
Limit = Annotated[int, Field(ge=1, description="Held to 100, and to what fits"), AfterValidator(partial(min, 100))]


def page_of(items: Sequence[Item], offset: int, total: int, beside: Any = None) -> tuple[list[Item], int | None]:
    """The first of `items` that fit `beside` the rest of the reply, at least one, and the next page's offset."""
    room = ROOM - size_of(to_jsonable_python(beside))
    page = list(items[: len(fitting(map(to_jsonable_python, items), room)) or 1])
    return page, offset + len(page) if page and offset + len(page) < total else None
