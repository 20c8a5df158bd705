"""Reading an id and a name from whatever object the host uses for a user or an account."""

from collections.abc import Mapping
from uuid import UUID


def id_of(thing: object) -> str | None:
    return _first(thing, ("id", "pk", "sub", "username", "email"))


def label_of(actor: object) -> str | None:
    return _first(actor, ("name", "display_name", "username", "email", "id", "pk", "sub"))


def _first(thing: object, fields: tuple[str, ...]) -> str | None:
    if thing is None or isinstance(thing, bool):
        return None
    if isinstance(thing, str | int | UUID):
        return str(thing) or None
    for field in fields:
        value = thing.get(field) if isinstance(thing, Mapping) else getattr(thing, field, None)
        if value not in (None, "") and not callable(value):
            return str(value)
    return None
