"""What an entry says that something was done to: a kind, an id and a name, and nothing else of the record."""

import re
from collections.abc import Mapping

from pilothouse.access.audit.occasion import Target

_IDS = ("id", "key")
_NAMES = ("email", "name", "title", "provider", "model", "repository", "tool_name")


def target_of(subject: object | None) -> Target | None:
    if subject is None or isinstance(subject, Target):
        return subject
    loaded = getattr(subject, "__dict__", {})  # An attribute that is not loaded would be a query.
    id, name = _first(loaded, _IDS), _first(loaded, _NAMES)
    if id is None and name is None:
        return None
    kind = type(subject).__name__.removeprefix("New").removesuffix("Subject")
    return Target(re.sub(r"(?<=.)(?=[A-Z])", "_", kind).lower(), id, name)


def target_in_path(template: str, parameters: Mapping[str, object]) -> Target | None:
    """`/api/traces/{id}` names a trace."""
    named = re.search(r"/(\w+?)s?/\{(\w+)", template)
    return Target(named[1], str(parameters[named[2]])) if named else None


def choose_target(asked_about: Target | None, in_path: Target | None, changed: Target | None) -> Target | None:
    """The row that changed has a name, which a path has not, but it may be only a part of what the path names."""
    is_same = in_path and changed and in_path.type == changed.type
    return asked_about or (changed if is_same else in_path or changed)


def _first(loaded: Mapping[str, object], fields: tuple[str, ...]) -> str | None:
    return next((str(loaded[field]) for field in fields if isinstance(loaded.get(field), str | int)), None)
