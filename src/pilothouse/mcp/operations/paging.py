"""Pages that end where a reply would grow too long, so that going on from `next_offset` misses nothing."""

from collections.abc import Sequence
from itertools import accumulate
from typing import TypeVar

from pydantic_core import to_json

PAGE_BYTES = 36_000

Item = TypeVar("Item")


def page_of(items: Sequence[Item], offset: int, total: int) -> tuple[list[Item], int | None]:
    """The first of `items` that fit, at least one, and the offset of the next page if there is one."""
    fitting = sum(size <= PAGE_BYTES for size in accumulate(len(to_json(item)) for item in items))
    page = list(items[: max(fitting, 1)])
    return page, offset + len(page) if offset + len(page) < total else None
