"""Finds the console among an app's routes and middleware."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeVar

T = TypeVar("T")

MOST_OBJECTS = 50_000
# Where middleware keeps what it wraps. A bound method, such as Flask's `wsgi_app`, leads to its app.
_WRAPPED = ("app", "wsgi_app", "asgi_app", "application", "wsgi_application", "other_asgi_app", "inner", "__self__")


def find_mount(app: object, kind: type[T]) -> tuple[str, T] | None:
    """The path that the nearest one answers under, with no slash at its end."""
    queue, seen = [("", app)], set()
    for path, each in queue:
        if isinstance(each, kind):
            return path, each
        if id(each) not in seen and len(queue) < MOST_OBJECTS:
            seen.add(id(each))
            queue += [(path + prefix.rstrip("/"), inner) for prefix, inner in _inside(each) if inner is not None]
    return None


def _inside(app: Any) -> Iterator[tuple[str, object]]:
    if isinstance(mounts := getattr(app, "mounts", None), Mapping):  # Ours, and Werkzeug's DispatcherMiddleware.
        yield from mounts.items()
    if isinstance(protocols := getattr(app, "application_mapping", None), Mapping):  # Channels.
        yield "", protocols.get("http")
    if isinstance(routes := getattr(app, "routes", None), list):
        yield from ((route.path, route.app) for route in routes if hasattr(route, "routes") and hasattr(route, "path"))
    yield from (("", getattr(app, name, None)) for name in _WRAPPED)
