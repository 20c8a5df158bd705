"""The command's entry point. Each command imports what it needs as it runs."""

import io
import json
import os
import sys
from typing import Annotated

from typer import Exit, Option, Typer

from pilothouse.access.audit.command import audited_command
from pilothouse.cli import (
    agents,
    alerts,
    catalogs,
    channels,
    code_sessions,
    data,
    explorations,
    fixes,
    keys,
    login,
    projects,
    requests,
    sandbox,
    sandboxes,
    secrets,
    upkeep,
    users,
)
from pilothouse.cli.audit import audit
from pilothouse.cli.demo import demo
from pilothouse.cli.doctor.command import doctor
from pilothouse.cli.evals import commands as evals
from pilothouse.cli.exits import CommandError, ExitCode
from pilothouse.cli.init import init
from pilothouse.cli.serve import serve
from pilothouse.cli.terminal import remark
from pilothouse.cli.traces import commands as traces
from pilothouse.cli.worker import worker
from pilothouse.core.errors import PilothouseError
from pilothouse.core.version import __version__

SHARED_WITH_VALUES = ("--url", "--profile", "--app", "--output", "-o", "--key", "--ingest-key")

# Typer's own tracebacks print local variables, and with them keys and database URLs.
commands = Typer(no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
commands.command()(serve)
commands.command()(worker)
commands.command()(demo)
commands.command()(doctor)
commands.command()(init)
commands.command()(login.login)
commands.command()(login.logout)
commands.command()(login.status)
commands.command()(audit)
commands.command()(upkeep.backup)
commands.command()(upkeep.restore)
commands.command()(upkeep.move)
commands.command()(upkeep.rotate_key)
commands.add_typer(traces.commands, name="traces")
commands.add_typer(agents.commands, name="agents")
commands.add_typer(requests.commands, name="requests")
commands.add_typer(alerts.commands, name="alerts")
commands.add_typer(channels.commands, name="channels")
commands.add_typer(evals.commands, name="evals")
commands.add_typer(catalogs.commands, name="catalogs")
commands.add_typer(projects.commands, name="projects")
commands.add_typer(secrets.commands, name="secrets")
commands.add_typer(explorations.commands, name="explorations")
commands.add_typer(sandboxes.commands, name="sandboxes")
commands.add_typer(code_sessions.commands, name="code")
commands.add_typer(fixes.commands, name="fixes")
commands.add_typer(sandbox.commands, name="sandbox")
commands.add_typer(data.commands, name="data")
commands.add_typer(keys.commands, name="keys")
commands.add_typer(users.commands, name="users")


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
    """See, test and steer AI agents.

    The commands that talk to a console take --url, --profile and --json, before or after the command's name.
    """


def _shared_options_last(arguments: list[str]) -> list[str]:
    """Moves the shared options that stand before a command's name to where the command reads them."""
    groups = {group.name for group in commands.registered_groups}
    names: list[str] = []
    moved: list[str] = []
    flags: list[str] = []
    words = iter(arguments)
    for word in words:
        if word == "--json":
            flags.append(word)
        elif word.partition("=")[0] in SHARED_WITH_VALUES:
            moved += [word] if "=" in word else [word, next(words, "")]
        else:
            names.append(word)
            if len(names) > 1 or word not in groups:
                break
    if not names or names[-1].startswith("-"):
        return [*names, *words]
    rest = list(words)
    end = rest.index("--") if "--" in rest else len(rest)
    # `--json` goes last: that of `evals run` takes a file, and must not take the suite for it.
    return [*names, *moved, *rest[:end], *flags, *rest[end:]]


def _command_name(arguments: list[str]) -> str:
    is_in_group = any(arguments[:1] == [group.name] for group in commands.registered_groups)
    return " ".join(arguments[: 2 if is_in_group else 1])


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments = _shared_options_last(sys.argv[1:])
        with audited_command(_command_name(arguments)):
            commands(arguments, prog_name="pilothouse")
    except PilothouseError as error:
        remark(f"Error: {error.message}")
        sys.exit(error.exit_code if isinstance(error, CommandError) else ExitCode.REQUEST_FAILED)
    finally:
        _flush_quietly()


def _flush_quietly() -> None:
    """After `| head`, Python would complain as it exits."""
    try:
        print(end="", flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
