"""A Django model."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from django.conf import settings
from django.db import close_old_connections, models
from django.db.models import Q, QuerySet
from django.utils.timezone import get_default_timezone

from pilothouse.runs.schema_tools.source import BadScope, Column, Condition, Kind

# A subclass comes before its base.
_KINDS: list[tuple[Any, Kind]] = [
    (models.BooleanField, "boolean"),
    (models.IntegerField, "integer"),
    (models.FloatField, "float"),
    (models.DecimalField, "decimal"),
    (models.DateTimeField, "datetime"),
    (models.DateField, "date"),
    (models.TimeField, "time"),
    (models.UUIDField, "uuid"),
    ((models.CharField, models.TextField, models.FileField, models.GenericIPAddressField), "text"),
]


class DjangoSource:
    def __init__(self, model: Any) -> None:
        self._model, self.name = model, model.__name__
        fields = model._meta.concrete_fields
        self._fields = {name: field for field in fields for name in (field.name, field.attname)}
        self.key = self.column(model._meta.pk.name)

    def column_names(self) -> list[str]:
        return list(self._fields)

    def column(self, name: str) -> Column | None:
        if (field := self._fields.get(name)) is None:
            return None
        stored = field
        while stored.is_relation:
            stored = stored.target_field
        stored = getattr(stored, "output_field", stored)
        kind: Kind = next((kind for type, kind in _KINDS if isinstance(stored, type)), "other")
        if field.choices and kind in ("text", "integer"):
            return Column(field.attname, "enum", {getattr(each, "value", each): each for each, _ in field.flatchoices})
        return Column(field.attname, kind, zone=get_default_timezone() if settings.USE_TZ else None)

    async def in_thread(self, work: Callable[[], Any]) -> Any:
        def as_a_request() -> Any:
            close_old_connections()
            try:
                return work()
            finally:
                close_old_connections()

        return await asyncio.to_thread(as_a_request)

    async def rows(
        self, scope: Any, conditions: Sequence[Condition], columns: Sequence[str], limit: int
    ) -> Sequence[Sequence[Any]]:
        return list(await self.in_thread(lambda: list(self._matching(scope, conditions).values_list(*columns)[:limit])))

    async def count(self, scope: Any, conditions: Sequence[Condition]) -> int:
        return int(await self.in_thread(lambda: self._matching(scope, conditions).count()))

    def _matching(self, scope: Any, conditions: Sequence[Condition]) -> Any:
        everything = rows = self._model._default_manager.all()
        if isinstance(scope, Mapping):
            rows = everything.filter(**{f"{name}__in": values for name, values in scope.items()})
        elif scope is not True:
            # By key, so that a join in the scope repeats no row, and a slice or a union can be filtered.
            allowed = self._allowed(scope)
            rows = everything.using(allowed.db).filter(pk__in=allowed.values("pk"))
        return rows.filter(*map(_where, conditions)).order_by()

    def _allowed(self, scope: Any) -> Any:
        if isinstance(scope, Q):
            # An empty Q would match every row.
            return self._model._default_manager.filter(scope) if scope else self._model._default_manager.none()
        if isinstance(scope, QuerySet | models.Manager):
            if scope.model._meta.concrete_model is self._model._meta.concrete_model:
                return scope.all()
            raise BadScope(f"it gave rows of {scope.model.__name__}, not of {self.name}")
        raise BadScope(f"it gave a {type(scope).__name__}, not a QuerySet, a Q or a dict")


def _where(condition: Condition) -> Any:
    column, operator, value = condition
    if operator == "present":
        return Q((f"{column}__isnull", not value))
    if operator == "within":
        periods = [Q((f"{column}__gte", first), (f"{column}__lt", end)) for first, end in value]
        return Q(Q(pk__in=[]), *periods, _connector=Q.OR)
    return Q((f"{column}__{operator}", value))
