"""Reading an id and a name from whatever object the host uses for a user or an account."""

from collections.abc import Mapping
from uuid import UUID


def id_of(thing: object) -> str | None:
    return _first(thing, ("id", "pk", "sub", "username", "email"))


def label_of(actor: object) -> str | None:
    return _first(actor, ("name", "display_name", "username", "email", "id", "pk", "sub"))


def field_of(thing: object, name: str) -> object | None:
    """Of a mapping or an object. None if it is missing, blank or a method."""
    value = thing.get(name) if isinstance(thing, Mapping) else getattr(thing, name, None)
    return None if value == "" or callable(value) else value


def is_plain_data(value: object) -> bool:
    """Whether a user can be stored, and read back as they were."""
    if type(value) is dict:
        return all(type(key) is str and is_plain_data(item) for key, item in value.items())
    if type(value) is list:
        return all(map(is_plain_data, value))
    return value is None or type(value) in (str, int, float, bool)


def _first(thing: object, fields: tuple[str, ...]) -> str | None:
    if thing is None or isinstance(thing, bool):
        return None
    if isinstance(thing, str | int | UUID):
        return str(thing) or None
    return next((str(value) for field in fields if (value := field_of(thing, field)) is not None), None)
