"""The command's entry point. Each command imports what it needs as it runs."""

import json
import sys
from typing import Annotated

from typer import Exit, Option, Typer

from pilothouse.cli import catalogs, keys
from pilothouse.cli.demo import demo
from pilothouse.cli.evals import commands as evals
from pilothouse.cli.exits import CommandError, ExitCode
from pilothouse.cli.serve import serve
from pilothouse.cli.terminal import visible
from pilothouse.core.errors import PilothouseError
from pilothouse.core.version import __version__

# Typer's own tracebacks print local variables, and with them keys and database URLs.
commands = Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
commands.command()(serve)
commands.command()(demo)
commands.add_typer(keys.commands, name="keys")
commands.add_typer(evals.commands, name="evals")
commands.add_typer(catalogs.commands, name="catalogs")


@commands.command()
def openapi() -> None:
    """Print the OpenAPI document of the HTTP API."""
    from pilothouse.app.api import Api

    print(json.dumps(Api().openapi(), indent=2))


def _print_version(asked: bool) -> None:
    if asked:
        print(f"pilothouse {__version__}")
        raise Exit


@commands.callback()
def pilothouse(
    version: Annotated[bool, Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """See, test and steer AI agents."""


def main() -> None:
    try:
        commands(prog_name="pilothouse")
    except PilothouseError as error:
        print(f"Error: {visible(error.message)}", file=sys.stderr)
        sys.exit(error.exit_code if isinstance(error, CommandError) else ExitCode.REQUEST_FAILED)
