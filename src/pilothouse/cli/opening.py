"""Opens the console that a command's flags describe. The server is imported only here, so `--help` stays quick."""

import gc
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from pilothouse.core.addresses import is_loopback
from pilothouse.core.errors import Misconfigured

if TYPE_CHECKING:
    from pilothouse.access.platform import Platform
    from pilothouse.app.console import Pilothouse


def console_for(
    host: str, app: str | None, data_dir: Path | None, database_url: str | None, public_url: str | None
) -> "Pilothouse":
    from pilothouse.access.hooks import LocalUntilFirstMember, Members
    from pilothouse.access.platform import can_be_local
    from pilothouse.app.console import Pilothouse
    from pilothouse.core.settings import load_settings

    if app:
        console = import_console(app, data_dir=data_dir, database_url=database_url, public_url=public_url)
        if console.platform.policy.is_local and not is_loopback(host):
            raise Misconfigured(f"{app} has auth=LocalOnly(), so it cannot be served on {host}. Give it a real auth.")
        return console
    settings = load_settings(data_dir=data_dir, database_url=database_url, public_url=public_url)
    auth = LocalUntilFirstMember() if is_loopback(host) and can_be_local(settings) else Members()
    return Pilothouse(auth=auth, data_dir=settings.data_dir, database_url=database_url, public_url=public_url)


def platform_for(app: str | None, data_dir: Path | None, database_url: str | None) -> "Platform":
    from pilothouse.access.hooks import Hooks, Members
    from pilothouse.access.platform import open_platform
    from pilothouse.core.settings import load_settings

    if app:
        return import_console(app, data_dir=data_dir, database_url=database_url).platform
    return open_platform(load_settings(data_dir=data_dir, database_url=database_url), Hooks(auth=Members()))


def import_console(app: str, **flags: object) -> "Pilothouse":
    from pilothouse.app.console import Pilothouse

    # The user's code makes the console, so the flags can reach it only as variables.
    os.environ.update({f"PILOTHOUSE_{name.upper()}": str(value) for name, value in flags.items() if value})
    console = import_named(app, "console", "Write --app as MODULE:NAME, such as myapp.main:console.")
    if not isinstance(console, Pilothouse):
        module_name, _, name = app.partition(":")
        raise Misconfigured(f"{module_name} has no Pilothouse named {name or 'console'}. Write --app as MODULE:NAME.")
    return console


def import_named(path: str, usual_name: str, advice: str) -> object:
    """What `MODULE:NAME` names, from the current folder. None if the module has no such name."""
    module_name, _, name = path.partition(":")
    if not module_name or module_name.startswith("."):
        raise Misconfigured(advice)
    sys.path.insert(0, str(Path.cwd()))
    try:
        found: object = import_module(module_name)
    except SystemExit:  # With its code of 0, a gate would be green.
        raise Misconfigured(
            f"{module_name} exits as it is imported. Put that under `if __name__ == '__main__'`."
        ) from None
    except ModuleNotFoundError as error:
        if not f"{module_name}.".startswith(f"{error.name}."):
            raise
        raise Misconfigured(f"There is no module {module_name} here. {advice}") from None
    for part in (name or usual_name).split("."):
        found = getattr(found, part, None)
    return found


def resume_collecting() -> None:
    """For a command that turned the garbage collector off for its imports."""
    gc.freeze()  # What start-up made lives for ever, so collections need not walk it.
    gc.set_threshold(50_000)  # Spans and replays make many short-lived objects and few cycles.
    gc.enable()
