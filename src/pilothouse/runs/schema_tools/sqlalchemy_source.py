"""A SQLAlchemy model, a Table, or a table by its name."""

import asyncio
import operator
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time
from decimal import Decimal
from typing import Any, TypeVar
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError, NoSuchTableError
from sqlalchemy.orm import MANYTOONE, Mapper

from pilothouse.core.errors import Misconfigured
from pilothouse.runs.schema_tools.connecting import Connector
from pilothouse.runs.schema_tools.finding import AUTO, find_connector
from pilothouse.runs.schema_tools.source import BadScope, Column, Condition, Kind

T = TypeVar("T")

_KINDS: dict[type, Kind] = {
    str: "text",
    int: "integer",
    float: "float",
    Decimal: "decimal",
    bool: "boolean",
    date: "date",
    datetime: "datetime",
    time: "time",
    UUID: "uuid",
}
_COMPARE = {"lt": operator.lt, "gt": operator.gt, "lte": operator.le, "gte": operator.ge}


class SqlAlchemySource:
    def __init__(self, model: Any, engine: Any) -> None:
        found = model if isinstance(model, str) else sa.inspect(model, raiseerr=False)
        if not isinstance(found, str | Mapper | sa.Table):
            raise Misconfigured(f"{model!r} is no SQLAlchemy or Django model, Table or table's name.")
        self._connector = None if engine == AUTO else Connector(engine)
        self._aliases: dict[str, str] = {}
        self._columns: dict[str, Any]
        self._table: Any
        if isinstance(found, Mapper):
            self._from, self.name, self._table = model, model.__name__, found.tables[0]
            self._columns = {each.key: getattr(model, each.key) for each in found.column_attrs}
            self._key_names = [found.get_property_by_column(column).key for column in found.primary_key]
            for relation in found.relationships:
                if relation.direction is MANYTOONE and len(relation.local_columns) == 1:
                    self._aliases[relation.key] = found.get_property_by_column(*relation.local_columns).key
        else:
            self._from = self._table = table = self._reflect(found) if isinstance(found, str) else found
            self._columns, self.name = dict(table.columns.items()), table.name
            # A view has no primary key.
            self._key_names = [each.key for each in table.primary_key] or ["id"] * ("id" in self._columns)
        self.key = self.column(self._key_names[0]) if len(self._key_names) == 1 else None

    def _reflect(self, name: str) -> sa.Table:
        schema, _, table = name.rpartition(".")
        if self._connector is None:
            raise Misconfigured(f"The columns of {name!r} are read at once, so engine= must be the engine itself.")

        def reflect(connection: sa.Connection) -> sa.Table:
            return sa.Table(table, sa.MetaData(), schema=schema or None, autoload_with=connection, resolve_fks=False)

        try:
            return self._connector.run_now(reflect)
        except NoSuchTableError:
            raise Misconfigured(f"The database has no table {name!r}.") from None
        except DBAPIError as error:
            raise Misconfigured(f"The columns of {name!r} could not be read: {error.orig}") from None

    def column_names(self) -> list[str]:
        return list(self._columns)

    def column(self, name: str) -> Column | None:
        name = self._aliases.get(name, name)
        if name not in self._columns:
            return None
        stored = declared = self._columns[name].type
        while isinstance(stored, sa.TypeDecorator) and not isinstance(stored, sa.Interval):
            stored = stored.impl_instance
        if isinstance(stored, sa.Enum):
            return Column(name, "enum", _choices(stored))
        kind: Kind = "other"
        with suppress(NotImplementedError):
            kind = "uuid" if isinstance(stored, sa.Uuid) else _KINDS.get(stored.python_type, kind)
        # A host's own datetime type is nearly always there to take aware ones.
        is_aware = stored is not declared or getattr(stored, "timezone", False)
        return Column(name, kind, zone=UTC if is_aware else None)

    async def in_thread(self, work: Callable[[], Any]) -> Any:
        return await asyncio.to_thread(work)

    async def rows(
        self, scope: Any, conditions: Sequence[Condition], columns: Sequence[str], limit: int
    ) -> Sequence[Sequence[Any]]:
        statement = self._select(scope, conditions, *(self._columns[name] for name in columns)).limit(limit)
        return await self._run(lambda connection: connection.execute(statement).all())

    async def count(self, scope: Any, conditions: Sequence[Condition]) -> int:
        statement = self._select(scope, conditions, sa.func.count())
        return int(await self._run(lambda connection: connection.execute(statement).scalar_one()))

    async def _run(self, work: Callable[[sa.Connection], T]) -> T:
        self._connector = self._connector or await asyncio.to_thread(find_connector, self._table)
        return await self._connector.run(work)

    def _select(self, scope: Any, conditions: Sequence[Condition], *shown: Any) -> sa.Select[Any]:
        everything: sa.Select[Any] = sa.select(*shown).select_from(self._from)
        scoped = everything.where(self._within(scope))
        # A condition on another table would be true of every row here, if it were true of any row there.
        if len(scoped.get_final_froms()) > len(everything.get_final_froms()):
            raise BadScope("its condition names another table. Use has(), in_() or a select() with a join")
        return scoped.where(*map(self._where, conditions))

    def _within(self, scope: Any) -> Any:
        if scope is True:
            return sa.true()
        if isinstance(scope, sa.ColumnElement):
            return scope
        if isinstance(scope, Mapping):
            return sa.and_(*(self._columns[name].in_(values) for name, values in scope.items()))
        if isinstance(scope, sa.Select):
            keys, allowed = [self._columns[name] for name in self._key_names], scope.subquery()
            allowed_keys: list[Any] = [allowed.corresponding_column(key.expression) for key in keys]
            if not keys or any(key is None for key in allowed_keys):
                raise BadScope(f"its select() does not give the primary key of {self.name}")
            return (keys[0] if len(keys) == 1 else sa.tuple_(*keys)).in_(sa.select(*allowed_keys))
        raise BadScope(f"it gave a {type(scope).__name__}, not a condition, a select() or a dict")

    def _where(self, condition: Condition) -> Any:
        column, value = self._columns[condition.column], condition.value
        if isinstance(column.type, sa.Integer):
            # PostgreSQL would refuse a value that is too large for the column's own type.
            column = sa.type_coerce(column, sa.BigInteger)
        match condition.operator:
            case "present":
                return column.is_not(None) if value else column.is_(None)
            case "within":
                return sa.or_(sa.false(), *((column >= first) & (column < end) for first, end in value))
            case "in":
                as_text = isinstance(column.type, sa.Uuid) and not column.type.as_uuid
                return column.in_(list(map(str, value)) if as_text else value)
        return _COMPARE[condition.operator](column, value)


def _choices(stored: sa.Enum) -> dict[str | int, Any]:
    if stored.enum_class is None:
        return {value: value for value in stored.enums}
    return {each.value if isinstance(each.value, str) else each.name: each for each in stored.enum_class}
