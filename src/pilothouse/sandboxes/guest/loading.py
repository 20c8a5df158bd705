"""Imports a checkout's app, and serves it."""

import inspect
import os
import sys
from importlib import import_module
from operator import attrgetter
from pathlib import Path
from typing import Any

from pilothouse.core.errors import Invalid
from pilothouse.sandboxes.guest.layout import read_layout
from pilothouse.sandboxes.guest.sources import FolderTree, Sources

HOW_TO_NAME = "Name it with --app MODULE:NAME, or MODULE:FACTORY(), in .pilothouse/sandbox.yml."


def load_app(checkout: Path, target: str | None) -> Any:
    """Moves to the folder that the app is run from."""
    layout = read_layout(Sources(FolderTree(checkout)))
    roots = [checkout / root for root in layout.import_roots]
    if target is not None:
        roots.insert(0, checkout)
    elif layout.entry:
        target = layout.entry.target
        os.chdir(checkout / layout.folder)
    else:
        raise Invalid(f"No FastAPI, Django or Flask app was found in this checkout. {HOW_TO_NAME}")
    sys.path[:0] = map(str, roots)
    if layout.django_settings:  # wsgi.py often names the production settings, where manage.py names these.
        os.environ.setdefault("DJANGO_SETTINGS_MODULE", layout.django_settings)
    if layout.framework == "flask":
        import_module("flask.cli").load_dotenv()
    return _resolve(target)


def serve_app(app: Any, port: int) -> None:
    import uvicorn
    from a2wsgi import WSGIMiddleware

    if not (inspect.iscoroutinefunction(app) or inspect.iscoroutinefunction(type(app).__call__)):
        app = WSGIMiddleware(_with_static_files(app, "StaticFilesHandler"))
    else:
        app = _with_static_files(app, "ASGIStaticFilesHandler")
    uvicorn.run(app, host="127.0.0.1", port=port, interface="asgi3")


def _with_static_files(app: Any, handler: str) -> Any:
    """As `manage.py runserver` serves them."""
    apps = getattr(sys.modules.get("django.apps"), "apps", None)
    if not (apps and apps.ready and apps.is_installed("django.contrib.staticfiles")):
        return app
    return getattr(import_module("django.contrib.staticfiles.handlers"), handler)(app)


def _resolve(target: str) -> Any:
    module_name, _, name = target.partition(":")
    if not all(part.isidentifier() for part in f"{module_name}.{name.removesuffix('()')}".split(".")):
        raise Invalid(f"{target} does not name an app. {HOW_TO_NAME}")
    try:
        module = import_module(module_name)
    except ModuleNotFoundError as error:
        if not f"{module_name}.".startswith(f"{error.name}."):
            raise
        raise Invalid(f"There is no module {module_name} here. {HOW_TO_NAME}") from None
    try:
        found = attrgetter(name.removesuffix("()"))(module)
    except AttributeError:
        raise Invalid(f"{module_name} has no {name}. {HOW_TO_NAME}") from None
    return found() if name.endswith("()") else found
