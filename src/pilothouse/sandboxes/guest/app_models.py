"""The models of the app that this process has imported, of Django and of SQLAlchemy."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from pilothouse.sandboxes.backend import AppColumn, AppModel

# The short ones must begin a word, or they would hide `footprint` and `classname`.
_SECRET = re.compile(
    r"passw(?:or)?d|passphrase|digest|token|secret|encrypted|credential|(?:api|access|private)_?key"
    r"|(?<![a-z])(?:[ht]?otp|ssn|pwd|salt(?![a-z]))"
)
# The first that is part of the class's name.
_TYPES = {
    "bool": "boolean",
    "datetime|timestamp": "datetime",
    "date": "date",
    "time": "time",
    "json": "json",
    "uuid": "uuid",
    "interval|duration": "duration",
    "char|string|text|slug|enum|file|address": "string",
    "int|auto": "integer",
    "float|double|real": "float",
    "decimal|numeric": "decimal",
    "binary|blob|bytea": "binary",
}


def looks_secret(column: str) -> bool:
    return bool(_SECRET.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", column).lower()))


def app_models(checkout: Path) -> list[AppModel]:
    """Those that the checkout's own code defines, and that have a table."""
    modules = {name: module for name, module in sys.modules.copy().items() if _is_in(module, checkout)}
    members = (each for module in modules.values() for each in vars(module).copy().values())
    # `isinstance` would ask a lazy proxy for its class, and so wake it.
    classes = {each for each in members if issubclass(type(each), type) and each.__module__ in modules}
    models = [*_django_models(classes), *_sqlalchemy_models(classes)]
    return sorted(models, key=lambda model: (model.name, model.table))


def _is_in(module: object, checkout: Path) -> bool:
    file = getattr(module, "__dict__", {}).get("__file__")
    return isinstance(file, str) and file.startswith(f"{checkout}/") and "/site-packages/" not in file


def _django_models(classes: set[type]) -> Iterator[AppModel]:
    apps = getattr(sys.modules.get("django.apps"), "apps", None)
    for model in apps.get_models() if apps and apps.ready else []:
        if model in classes and not model._meta.proxy:
            fields = model._meta.concrete_fields
            columns = ((each.attname, getattr(each, "target_field", each).get_internal_type()) for each in fields)
            yield _model(model, "django", model._meta.db_table, dict(columns))


def _sqlalchemy_models(classes: set[type]) -> Iterator[AppModel]:
    from sqlalchemy import Column, Table, inspect

    for model in classes:
        mapper: Any = inspect(model, raiseerr=False)
        if isinstance(table := getattr(mapper, "local_table", None), Table):
            stored = ((key, each.type) for key, each in mapper.columns.items() if isinstance(each, Column))
            columns = ((key, type(getattr(kind, "impl_instance", kind)).__name__) for key, kind in stored)
            yield _model(model, "sqlalchemy", table.name, dict(columns))


def _model(model: type, orm: Literal["django", "sqlalchemy"], table: str, columns: dict[str, str]) -> AppModel:
    id_type = _type(columns.pop("id")) if "id" in columns else None
    shown = [AppColumn(name=name, type=_type(kind)) for name, kind in columns.items() if not looks_secret(name)]
    return AppModel(name=model.__name__, table=table, columns=shown, module=model.__module__, orm=orm, id_type=id_type)


def _type(class_name: str) -> str:
    name = class_name.lower()
    return next((kind for pattern, kind in _TYPES.items() if re.search(pattern, name)), name.removesuffix("field"))
