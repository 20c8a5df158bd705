"""Finds a record by the name that a person typed."""

from typing import Any

from pilothouse.cli.client import Client
from pilothouse.cli.exits import BadCommand, CommandError


def named(client: Client, path: str, noun: str, name: str) -> Any:
    """The one record of that list with this id or name. Letter case counts only where it tells two apart."""
    records, typed = client.get(path)[f"{noun}s"], name.strip()
    found = [each for each in records if typed in (each["id"], each["name"])]
    found = found or [each for each in records if typed.casefold() in (each["id"], each["name"].casefold())]
    if len(found) > 1:
        raise BadCommand(f"Several {noun}s are named {name}. Give an id: {', '.join(each['id'] for each in found)}.")
    if not found:
        known = ", ".join(each["name"] for each in records[:20]) or "none yet"
        raise CommandError(f"No {noun} is named {name}. The console has: {known}.", code="not_found")
    return found[0]
