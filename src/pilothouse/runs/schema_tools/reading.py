"""What the three tools do: read within the caller's scope, and give back only the declared columns."""

import inspect
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import partial
from typing import Any, TypeVar

from pydantic_core import to_jsonable_python

from pilothouse.runs.schema_tools.filters import any_of, read_filters
from pilothouse.runs.schema_tools.finding import NoEngine
from pilothouse.runs.schema_tools.source import BadScope, Column, Condition, Source
from pilothouse.runs.tools.context import ToolContext
from pilothouse.runs.tools.tool import ToolError

logger = logging.getLogger(__name__)

DEFAULT_LIMIT, MAX_LIMIT = 25, 100

Json = dict[str, Any]
T = TypeVar("T")


class ScopeRefusal(ToolError):
    """The host's scope raised, or gave no answer that can be used."""


@dataclass(frozen=True)
class Reader:
    source: Source
    noun: str
    filterable: Mapping[str, Column]
    returns: Sequence[Column]
    scope: Callable[[Any], Any] | None

    async def find(self, ctx: ToolContext, arguments: Json) -> Json:
        limit = min(max(int(arguments.get("limit") or 0), 0) or DEFAULT_LIMIT, MAX_LIMIT)
        rows = await self._rows(ctx, read_filters(arguments.get("filters"), self.filterable), limit + 1)
        return {"results": rows[:limit], "count": min(len(rows), limit), "truncated": len(rows) > limit}

    async def count(self, ctx: ToolContext, arguments: Json) -> Json:
        conditions = read_filters(arguments.get("filters"), self.filterable)
        return {"count": await self._scoped(ctx, lambda scope: self.source.count(scope, conditions)) or 0}

    async def get(self, key: Column, ctx: ToolContext, arguments: Json) -> Json:
        if rows := await self._rows(ctx, [any_of(key, [arguments["id"]])], 1):
            return rows[0]
        raise ToolError(f"The {self.noun} with the id {str(arguments['id'])[:100]} was not found.")

    async def _rows(self, ctx: ToolContext, conditions: list[Condition], limit: int) -> list[Json]:
        names = [column.name for column in self.returns]
        rows = await self._scoped(ctx, lambda scope: self.source.rows(scope, conditions, names, limit))
        return [dict(zip(names, map(_shown, row), strict=True)) for row in rows or ()]

    async def _scoped(self, ctx: ToolContext, read: Callable[[Any], Awaitable[T]]) -> T | None:
        """The cause of a failure goes to the log, not to the model: it may quote SQL or other people's data."""
        # A run that has lost its actor raises here, with advice. It must not pass for one that has none.
        actor = ctx.actor if self.scope else None
        try:
            scope = await self._scope_of(actor)
            return None if scope is None else await read(scope)
        except NoEngine:
            raise
        except BadScope as error:
            logger.exception("The scope of %s cannot be used.", self.source.name)
            raise ScopeRefusal(f"Nothing was read. The scope of {self.source.name} cannot be used: {error}.") from None
        except Exception as error:
            logger.exception("%s could not be read.", self.source.name)
            raise ToolError(f"Nothing was read: {type(error).__name__}. The app's log has the cause.") from None

    async def _scope_of(self, actor: Any) -> Any:
        """None where the actor may read nothing."""
        if self.scope is None:
            return True
        try:
            scope = await self.source.in_thread(partial(self.scope, actor))
            scope = await scope if inspect.isawaitable(scope) else scope
        except Exception as error:
            whom = "a run that acts for no user" if actor is None else "this user"
            raise BadScope(f"it raised {type(error).__name__} for {whom}") from error
        if isinstance(scope, Mapping):
            return self._values_by_column(scope) or None
        return None if scope is False else scope

    def _values_by_column(self, scope: Mapping[str, Any]) -> dict[str, list[Any]]:
        """None matches no row, so that an actor with no id does not get the rows that have no owner."""
        allowed = {}
        for name, given in scope.items():
            if (column := self.source.column(name)) is None:
                raise BadScope(f"it names {name!r}, which is no column")
            values = given if isinstance(given, list | tuple | set | frozenset) else [given]
            allowed[column.name] = [value for value in values if value is not None]
        return allowed


def _shown(value: Any) -> Any:
    if isinstance(value, Enum):
        return value.value if isinstance(value.value, str) else value.name
    return to_jsonable_python(value, bytes_mode="base64", inf_nan_mode="strings", fallback=str)
