"""What schema tools need of a table, whichever library describes it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any, Literal, NamedTuple, Protocol

Kind = Literal["text", "integer", "float", "decimal", "boolean", "date", "datetime", "time", "uuid", "enum", "other"]


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    # An enum's values as a model reads and writes them, each with what the library takes for it.
    choices: Mapping[str | int, Any] = field(default_factory=dict)
    # Of a datetime that names no zone. None for a column that takes naive ones, which count as UTC.
    zone: tzinfo | None = None


class Condition(NamedTuple):
    """`in` has a list of values, and `within` a list of (first, end) with the end left out."""

    column: str
    operator: Literal["in", "within", "present", "lt", "gt", "lte", "gte"]
    value: Any


class BadScope(Exception):
    """The host's scope gave something that cannot limit this table."""


class Source(Protocol):
    """`scope` is True for every row, or what the host's scope gave."""

    name: str
    # None where no single column identifies a row.
    key: Column | None

    def column(self, name: str) -> Column | None:
        """A to-one association stands for its foreign key."""

    def column_names(self) -> list[str]: ...

    async def in_thread(self, work: Callable[[], Any]) -> Any:
        """For the host's own blocking code, which may use the same database."""

    async def rows(
        self, scope: Any, conditions: Sequence[Condition], columns: Sequence[str], limit: int
    ) -> Sequence[Sequence[Any]]: ...

    async def count(self, scope: Any, conditions: Sequence[Condition]) -> int: ...
