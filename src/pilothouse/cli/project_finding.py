"""What the commands for projects share: finding one, and asking before its first boot."""

from typing import Annotated, Any

from typer import Argument

from pilothouse.cli.client import Client
from pilothouse.cli.exits import CommandError
from pilothouse.cli.inputs import require_agreement
from pilothouse.cli.naming import named

ProjectName = Annotated[str, Argument(metavar="PROJECT", help="Its name or its id.")]


def find_project(client: Client, given: str) -> Any:
    return named(client, "/api/projects", "project", given)


def confirming_boot(client: Client, path: str, body: dict[str, Any], *, yes: bool) -> Any:
    """Posts a request that may be a project's first boot."""
    try:
        return client.post(path, body | {"confirm": yes})
    except CommandError as refusal:
        if refusal.code != "confirmation_required":
            raise
        require_agreement(refusal.message)
    return client.post(path, body | {"confirm": True})
