"""What the commands for projects share: finding one, and asking before its first boot."""

import sys
from typing import Annotated, Any

from typer import Argument, Option

from pilothouse.cli.client import Client
from pilothouse.cli.exits import BadCommand, CommandError
from pilothouse.cli.inputs import ask
from pilothouse.cli.terminal import remark

ProjectName = Annotated[str, Argument(metavar="PROJECT", help="Its name or its id.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Do not ask first.")]


def find_project(client: Client, given: str) -> Any:
    projects = client.get("/api/projects")["projects"]
    found = [each for each in projects if given.strip().casefold() in (each["id"], each["name"].casefold())]
    if len(found) > 1:
        raise BadCommand(f"Several projects are named {given}. Give an id: {', '.join(each['id'] for each in found)}.")
    if not found:
        raise CommandError(f"There is no project {given}. `pilothouse projects list` shows them.", code="not_found")
    return found[0]


def confirming_boot(client: Client, path: str, body: dict[str, Any], *, yes: bool) -> Any:
    """Posts a request that may be a project's first boot."""
    try:
        return client.post(path, body | {"confirm": yes})
    except CommandError as refusal:
        if refusal.code != "confirmation_required":
            raise
        require_agreement(refusal.message)
    return client.post(path, body | {"confirm": True})


def require_agreement(statement: str) -> None:
    if not sys.stdin.isatty():
        raise BadCommand(f"{statement} Add --yes to go on.")
    remark(statement)
    if ask("Go on? (yes or no)").lower() not in ("y", "yes"):
        raise CommandError("Nothing was done.")
