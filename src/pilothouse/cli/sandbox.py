"""`pilothouse sandbox`, which a checkout runs as it boots. `pilothouse sandboxes` is what starts one."""

import json
import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from pilothouse.cli.exits import BadCommand
from pilothouse.cli.terminal import remark
from pilothouse.core.in_sandbox import sandbox_workspace, serves_mcp_only

if TYPE_CHECKING:
    from pilothouse.sandboxes.local.workspace import Workspace

commands = Typer(help="The steps by which a checkout boots inside a sandbox.", no_args_is_help=True)

HostApp = Annotated[
    str | None,
    Option("--app", metavar="MODULE:NAME", help="Your ASGI or WSGI app, or MODULE:FACTORY(). Default: the one found."),
]


@commands.command()
def install() -> None:
    """Install the app's packages, and the console that booted it, outside the checkout."""
    from pilothouse.sandboxes.guest.install import install

    install(_workspace(), Path.cwd())


@commands.command()
def migrate(app: HostApp = None) -> None:
    """Run the app's Django, Flask-Migrate or Alembic migrations on the sandbox's databases."""
    from pilothouse.sandboxes.guest.migrating import migrate

    migrate(_workspace(), Path.cwd(), app)


@commands.command()
def mount(requirement: Annotated[str, Option(help="The dependency to add: a version or a git URL.")]) -> None:
    """Add Pilothouse to the checkout's dependencies, and mount the console in its app."""
    from pilothouse.sandboxes.bootstrap.in_sandbox import mount

    mount(_workspace(), Path.cwd(), requirement)


@commands.command()
def manifest(
    app: HostApp = None,
    tenant: Annotated[str | None, Option(help="On a multi-tenant console, whose agents the key reaches.")] = None,
    actor: Annotated[str | None, Option(metavar="ID", help="The user whom the key acts for.")] = None,
) -> None:
    """Write where the mounted console answers, a new key for it and the app's models, or print them."""
    from pilothouse.app.manifest import make_manifest
    from pilothouse.sandboxes.guest.loading import load_app

    checkout, named = Path.cwd(), os.environ.get("PILOTHOUSE_SANDBOX_MANIFEST")
    with redirect_stdout(sys.stderr):  # The app may print as it loads.
        text = make_manifest(load_app(checkout, app), checkout, tenant, actor, remark)
    if named:
        (checkout / named).touch(0o600)
        (checkout / named).write_text(text, encoding="utf-8")
    else:
        print(text)


@commands.command()
def serve(port: Annotated[int, Option(envvar="PORT", min=1, max=65535)], app: HostApp = None) -> None:
    """Serve the app on 127.0.0.1."""
    from pilothouse.app.lazy import LazyConsole
    from pilothouse.sandboxes.guest.loading import load_app, serve_app
    from pilothouse.sandboxes.guest.mounts import find_mount

    host = load_app(Path.cwd(), app)
    # A bootstrapped app's middleware has never heard of the console, and may refuse its token.
    if serves_mcp_only() and hasattr(host, "user_middleware") and (found := find_mount(host, LazyConsole)):
        host = found[1].wrap_asgi(host, found[0])
    serve_app(host, port)


@commands.command(hidden=True)
def add_console() -> None:
    """For an environment that the checkout's own setup has made."""
    from pilothouse.sandboxes.guest.install import install_console

    install_console(_workspace(), _workspace().app)


@commands.command(hidden=True)
def uv(arguments: Annotated[list[str] | None, Argument()] = None) -> None:
    """The sandbox's `uv`, which fetches no Pilothouse from an index."""
    from pilothouse.sandboxes.guest.own_uv import run_uv

    run_uv(_workspace(), _workspace().app, arguments or [])


@commands.command(hidden=True)
def create_database(name: str) -> None:
    """For Django's settings, which learn only as they load what they need. The server is JSON on standard input."""
    from pilothouse.sandboxes.databases.postgres import create_database

    create_database(_workspace(), name, json.load(sys.stdin))


def _workspace() -> "Workspace":
    from pilothouse.sandboxes.local.workspace import Workspace

    if (path := sandbox_workspace()) is None:
        raise BadCommand("This command runs only inside a sandbox. `pilothouse sandboxes start .` boots one.")
    return Workspace(path)
