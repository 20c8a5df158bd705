"""Turns a model or a table into its three tools."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from pilothouse.core.errors import Misconfigured
from pilothouse.runs.schema_tools.filters import ORDERED, expected
from pilothouse.runs.schema_tools.names import nouns
from pilothouse.runs.schema_tools.reading import DEFAULT_LIMIT, MAX_LIMIT, Reader
from pilothouse.runs.schema_tools.source import Column, Source
from pilothouse.runs.schema_tools.sqlalchemy_source import SqlAlchemySource
from pilothouse.runs.tools.tool import Tool

_FILTERS = (
    "By column, and all must hold. Give a value to match it, a list to match any of them, or an object to compare: "
    'lt, lte, gt and gte on dates, times and numbers, as in {"gte": 5, "lt": 10}, and {"present": false} for no value.'
)
_JSON_TYPES = {"integer": ["integer"], "float": ["number"], "decimal": ["number"], "boolean": ["boolean"]}


def schema_tools(
    model: Any,
    *,
    filterable: Sequence[str],
    returns: Sequence[str],
    scope: Callable[[Any], Any] | None = None,
    engine: Any = None,
    name: str | tuple[str, str] | None = None,
) -> list[Tool]:
    """`name` is the noun for one row, or that and its plural. A table with no single key gets no `get_` tool."""
    source = _source_of(model, engine)
    is_class = isinstance(model, type)
    one, many = nouns(name) if name else nouns(source.name, may_be_plural=not is_class)
    if scope is not None and not callable(scope):
        raise Misconfigured(f"The scope of {source.name} must be a function of the actor.")
    filters, returned = _columns(source, "filterable", filterable), _columns(source, "returns", returns)
    if not returned:
        raise Misconfigured(f"Name at least one column of {source.name} in returns.")
    shown = list({column.name: column for column in returned.values()}.values())
    reader = Reader(source, one.replace("_", " "), filters, shown, scope)
    tool = partial(Tool, read_only=True, model=source.name if is_class and not name else one.title().replace("_", ""))
    plural, fields = many.replace("_", " "), ", ".join(column.name for column in shown)
    filtering = _filters_schema(filters.values())
    limit = _either("integer", "null") | {"description": f"{DEFAULT_LIMIT} unless given, and at most {MAX_LIMIT}"}
    tools = [
        tool(
            name=f"find_{many}",
            description=f"Find {plural}, in no set order. Each has {fields}. `truncated` says that more match.",
            parameters=_takes(filters=filtering, limit=limit),
            call=reader.find,
        ),
        tool(
            name=f"count_{many}",
            description=f"Count all the {plural} that match.",
            parameters=_takes(filters=filtering),
            call=reader.count,
        ),
    ]
    if key := source.key:
        get = tool(
            name=f"get_{one}",
            description=f"Get one {reader.noun} by its {key.name}. It has {fields}.",
            parameters=_takes("id", id=_either("integer", "string") | {"description": _described(key)}),
            call=partial(reader.get, key),
        )
        tools.append(get)
    return tools


def _source_of(model: Any, engine: Any) -> Source:
    if not hasattr(getattr(model, "_meta", None), "concrete_fields"):
        return SqlAlchemySource(model, engine)
    if engine is not None:
        raise Misconfigured("A Django model takes no engine: it is read through Django's own connections.")
    from pilothouse.runs.schema_tools.django_source import DjangoSource

    return DjangoSource(model)


def _columns(source: Source, keyword: str, names: Sequence[str]) -> dict[str, Column]:
    """By their own names, and by those of the associations that stand for them."""
    if isinstance(names, str) or not all(isinstance(name, str) for name in names):
        raise Misconfigured(f"{keyword} of {source.name} must be a list of column names.")
    columns = {}
    for name in names:
        if (column := source.column(name)) is None:
            known = ", ".join(source.column_names())
            raise Misconfigured(f"{keyword} names {name!r}, but {source.name} has no such column. It has: {known}.")
        columns[name] = columns[column.name] = column
    return columns


def _takes(*required: str, **properties: Any) -> dict[str, Any]:
    # Closed, or a filter that a model puts beside `filters` would be passed over, and it would get every row.
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}


def _either(*types: str) -> dict[str, Any]:
    return {"anyOf": [{"type": each} for each in types]}


def _filters_schema(columns: Iterable[Column]) -> dict[str, Any]:
    """Loose on purpose: the tool's own check can tell a model what to write instead, and a schema's cannot."""

    def of(column: Column) -> dict[str, Any]:
        value = _either(*dict.fromkeys([*_JSON_TYPES.get(column.kind, ()), "string", "number", "boolean"]))["anyOf"]
        others = [{"type": "array", "items": {"anyOf": value}}, {"type": "object", "additionalProperties": True}]
        description = _described(column) + ("; it can be compared" if column.kind in ORDERED else "")
        return {"description": description, "anyOf": [*value, *others, {"type": "null"}]}

    properties = {column.name: of(column) for column in columns}
    filters = {"type": "object", "properties": properties, "additionalProperties": True}
    return {"description": _FILTERS, "anyOf": [filters, {"type": "null"}]}


def _described(column: Column) -> str:
    return f"It is {expected(column)}"
