"""Pilothouse: see, test and steer AI agents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pilothouse.core.version import __version__ as __version__

if TYPE_CHECKING:
    from pilothouse.access.frameworks import django_auth, flask_auth
    from pilothouse.access.grants import PERMISSION_ACTIONS
    from pilothouse.access.hooks import KeysOnly, LocalOnly, Members
    from pilothouse.app.console import Pilothouse
    from pilothouse.app.lazy import LazyConsole
    from pilothouse.core.errors import PilothouseError
    from pilothouse.evaluations.standalone import aevaluate, cases, evaluate
    from pilothouse.handoff.client import BrowserAccess
    from pilothouse.runs.tools.context import ToolContext
    from pilothouse.runs.tools.tool import ToolError, WithFiles
    from pilothouse.scoring.scenarios import ScoringError
    from pilothouse.scoring.suites.reading import load_suite
    from pilothouse.telemetry.exporter.instrument import instrument

__all__ = [
    "PERMISSION_ACTIONS",
    "BrowserAccess",
    "KeysOnly",
    "LazyConsole",
    "LocalOnly",
    "Members",
    "Pilothouse",
    "PilothouseError",
    "ScoringError",
    "ToolContext",
    "ToolError",
    "WithFiles",
    "aevaluate",
    "cases",
    "django_auth",
    "evaluate",
    "flask_auth",
    "instrument",
    "load_suite",
]

# Each name loads on first use, so that an app that only sends traces never imports the server.
_HOMES = {
    "BrowserAccess": "pilothouse.handoff.client",
    "KeysOnly": "pilothouse.access.hooks",
    "LazyConsole": "pilothouse.app.lazy",
    "LocalOnly": "pilothouse.access.hooks",
    "Members": "pilothouse.access.hooks",
    "PERMISSION_ACTIONS": "pilothouse.access.grants",
    "Pilothouse": "pilothouse.app.console",
    "PilothouseError": "pilothouse.core.errors",
    "ScoringError": "pilothouse.scoring.scenarios",
    "ToolContext": "pilothouse.runs.tools.context",
    "ToolError": "pilothouse.runs.tools.tool",
    "WithFiles": "pilothouse.runs.tools.tool",
    "aevaluate": "pilothouse.evaluations.standalone",
    "cases": "pilothouse.evaluations.standalone",
    "django_auth": "pilothouse.access.frameworks",
    "evaluate": "pilothouse.evaluations.standalone",
    "flask_auth": "pilothouse.access.frameworks",
    "instrument": "pilothouse.telemetry.exporter.instrument",
    "load_suite": "pilothouse.scoring.suites.reading",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pilothouse' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
