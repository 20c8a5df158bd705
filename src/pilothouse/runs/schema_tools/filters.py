"""Reads a model's filters. A filter that cannot be meant is an error, since an empty result would read as a fact."""

import json
import math
import re
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, Literal
from uuid import UUID

from pilothouse.core.text import storable
from pilothouse.runs.schema_tools.source import Column, Condition, Kind
from pilothouse.runs.tools.tool import ToolError

MOST_VALUES = 200
ORDERED: tuple[Kind, ...] = ("integer", "float", "decimal", "date", "datetime", "time")
COMPARISONS: dict[str, Literal["lt", "gt", "lte", "gte"]] = {
    "lt": "lt",
    "gt": "gt",
    "lte": "lte",
    "gte": "gte",
    "before": "lt",
    "after": "gt",
    "on_or_before": "lte",
    "on_or_after": "gte",
}
_EXPECTED: dict[Kind, str] = {
    "text": "text",
    "integer": "a whole number",
    "float": "a number",
    "decimal": "a number",
    "boolean": "true or false",
    "date": "a date such as 2027-02-01",
    "datetime": "a date, or a date and time such as 2027-02-01T09:30:00Z",
    "time": "a time such as 09:30",
    "uuid": "a UUID",
    "other": 'tested only with {"present": true or false}',
}
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_LARGEST_INTEGER = 2**63 - 1


def expected(column: Column) -> str:
    return _EXPECTED.get(column.kind) or f"one of {', '.join(map(_quoted, column.choices))}"


def read_filters(given: Any, filterable: Mapping[str, Column]) -> list[Condition]:
    if given is not None and not isinstance(given, dict):
        raise ToolError("filters must be an object, by column.")
    conditions: list[Condition] = []
    for name, wanted in (given or {}).items():
        if (column := filterable.get(name)) is None:
            allowed = ", ".join(dict.fromkeys(each.name for each in filterable.values())) or "none"
            raise ToolError(f"There is no filter {_quoted(name)}. The filters are: {allowed}.")
        if isinstance(wanted, dict):
            conditions += _comparisons(column, wanted)
        elif wanted is not None:
            conditions.append(any_of(column, wanted if isinstance(wanted, list) else [wanted]))
    return conditions


def any_of(column: Column, given: list[Any]) -> Condition:
    if len(given) > MOST_VALUES:
        raise ToolError(f"Give {column.name} at most {MOST_VALUES} values.")
    if column.kind == "datetime":
        return Condition(column.name, "within", [_read(column, each, _period) for each in given])
    return Condition(column.name, "in", [_read(column, each, _value) for each in given])


def _comparisons(column: Column, wanted: dict[str, Any]) -> Iterator[Condition]:
    if not wanted:
        raise ToolError(f"The filter on {column.name} is an empty object. Give it an operator, or leave it out.")
    for word, bound in wanted.items():
        if word == "present":
            if not isinstance(bound, bool):
                raise ToolError(f"present takes true or false, not {_quoted(bound)}.")
            yield Condition(column.name, "present", bound)
        elif word not in COMPARISONS:
            raise ToolError(f"There is no operator {_quoted(word)}. Use {', '.join(COMPARISONS)} or present.")
        elif column.kind not in ORDERED:
            raise ToolError(f"{word} compares dates, times and numbers, but {column.name} is {expected(column)}.")
        else:
            yield _comparison(column, COMPARISONS[word], bound)


def _comparison(column: Column, operator: Literal["lt", "gt", "lte", "gte"], bound: Any) -> Condition:
    rounds_up = operator in ("lt", "gte")
    if column.kind == "integer":
        number = _read(column, bound, lambda _, given: _number(given, _LARGEST_INTEGER))
        return Condition(column.name, operator, math.ceil(number) if rounds_up else math.floor(number))
    if column.kind == "datetime":
        first, end = _read(column, bound, _period)
        return Condition(column.name, "lt" if operator in ("lt", "lte") else "gte", first if rounds_up else end)
    return Condition(column.name, operator, _read(column, bound, _value))


def _read(column: Column, given: Any, reader: Callable[[Column, Any], Any]) -> Any:
    try:
        return reader(column, given)
    except (ValueError, TypeError, ArithmeticError):
        raise ToolError(f"{column.name} is {expected(column)}. It cannot be {_quoted(given)}.") from None


def _value(column: Column, given: Any) -> Any:
    match column.kind, given:
        case "boolean", bool():
            return given
        case _, bool():
            pass
        case "text", str() | int():
            return storable(str(given))
        case "integer", _ if (number := _number(given, _LARGEST_INTEGER)) == int(number):
            return int(number)
        case "float", _:
            return float(_number(given))
        case "decimal", _:
            return _number(given)
        case "date", str():
            return date.fromisoformat(given)
        case "time", str():
            return time.fromisoformat(given)
        case "uuid", str():
            return UUID(given)
        case "enum", str() | int():
            for shown, value in column.choices.items():
                if str(shown) == str(given):
                    return value
    raise ValueError


def _number(given: Any, largest: float = 1e300) -> Decimal:
    number = Decimal(str(given))
    if abs(number) > largest or number.adjusted() < -300:
        raise ValueError
    return number


def _period(column: Column, given: Any) -> tuple[datetime, datetime]:
    """A date alone is its whole day, so that `on_or_before` takes in that evening."""
    first = datetime.fromisoformat(given)
    first = first.replace(tzinfo=first.tzinfo or column.zone or UTC)
    end = first + (timedelta(days=1) if _DAY.fullmatch(given) else timedelta(microseconds=1))
    zone = column.zone and UTC
    return first.astimezone(UTC).replace(tzinfo=zone), end.astimezone(UTC).replace(tzinfo=zone)


def _quoted(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)[:100]
