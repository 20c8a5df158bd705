"""A checkout's own `uv` commands, changed so that they fetch no package by our name from an index."""

import os
import re
from pathlib import Path

from pilothouse.core.errors import Invalid
from pilothouse.sandboxes.guest.environment import has_console_code, real_uv_of
from pilothouse.sandboxes.guest.install import console_override, install
from pilothouse.sandboxes.guest.layout import read_layout
from pilothouse.sandboxes.guest.sources import FolderTree, Sources
from pilothouse.sandboxes.local.workspace import Workspace

_LOCKING = ("lock", "add", "remove", "tree", "export")
# With those that need no change, so that one of their arguments is not taken for the command.
_COMMANDS = ("pip", "sync", "run", *_LOCKING, "tool", "venv", "python", "build", "cache", "help")
_LEFT_OUT = {"sync": "--no-install-package", "export": "--no-emit-package"}
_NAMES_CONSOLE = re.compile(r"""["']\s*pilothouse(?![\w.-])""", re.IGNORECASE)
_MOST_PROJECTS = 50


def run_uv(workspace: Workspace, checkout: Path, arguments: list[str]) -> None:
    sources, env = Sources(FolderTree(checkout)), dict(os.environ)
    command = next((word for word in arguments if word in _COMMANDS), None)
    if command in ("pip", "tool"):
        override = console_override(workspace, checkout, read_layout(sources))
        arguments = _sync_as_install(arguments)
        if command == "pip" and {"install", "compile"} & set(arguments):
            arguments = [*arguments, "--overrides", str(override)]
        else:
            env["UV_OVERRIDE"] = str(override)
    elif command in ("sync", "run", *_LOCKING) and _names_console(sources, checkout):
        is_locked = bool(sources.matching(r"uv\.lock", most=1))
        if command == "run":
            if not has_console_code(workspace):
                install(workspace, checkout)
            env["UV_NO_SYNC"] = "1"
        elif command in _LEFT_OUT and is_locked:
            # A bootstrap leaves the lock file stale, and locking again would ask the index.
            env.pop("UV_LOCKED", None)
            arguments = [word for word in arguments if word not in ("--locked", "--frozen")]
            arguments += ["--frozen", _LEFT_OUT[command], "pilothouse"]
        elif command == "sync":
            print("# There is no uv.lock, so `pilothouse sandbox install` runs in place of `uv sync`.", flush=True)
            install(workspace, checkout)
            return
        elif "--frozen" not in arguments:
            raise Invalid(
                f"`uv {command}` would ask an index for Pilothouse, which a sandbox takes from the console. "
                "Here, use `uv add --frozen`, `uv pip install`, `uv sync` or `uv run`, and lock in your own checkout."
            )
    os.execve(real_uv_of(workspace), ["uv", *arguments], env)


def _names_console(sources: Sources, checkout: Path) -> bool:
    """Straight from the disk, as a lock file may be larger than `Sources` reads."""
    files = sources.matching(r"pyproject\.toml|uv\.lock", most=_MOST_PROJECTS)
    return any(_NAMES_CONSOLE.search((checkout / file).read_text("utf-8", "replace")) for file in files)


def _sync_as_install(arguments: list[str]) -> list[str]:
    """`uv pip sync` takes no overrides."""
    if "pip" not in arguments or "sync" not in arguments:
        return arguments
    at = arguments.index("sync")
    rest = (
        f"--requirements={word}" if word.endswith((".txt", ".in", ".lock")) else word for word in arguments[at + 1 :]
    )
    return [*arguments[:at], "install", "--exact", "--no-deps", *rest]
