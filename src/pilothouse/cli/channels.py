"""`pilothouse channels`: the webhooks and mail addresses that notices and alerts go to."""

from enum import StrEnum
from typing import Annotated, Any

from typer import Argument, Option, Typer

from pilothouse.cli.client import Client, connect
from pilothouse.cli.exits import CommandError
from pilothouse.cli.inputs import ask
from pilothouse.cli.naming import named
from pilothouse.cli.options import AsJson, Profile, Url
from pilothouse.cli.tables import Cell, print_table
from pilothouse.cli.terminal import moment, print_json, remark, visible

CHANNELS = "/api/alerts/channels"
COLOURS = {"delivered": "green", "pending": "yellow", "failed": "red"}

commands = Typer(help="Say where notices and alerts go, and see what was sent.", no_args_is_help=True)

Name = Annotated[str, Argument(help="The channel's name.")]


class Kind(StrEnum):
    webhook = "webhook"
    slack = "slack"
    mail = "mail"


@commands.command("list")
def list_(as_json: AsJson = False, url: Url = None, profile: Profile = None) -> None:
    """List the channels."""
    with connect(url, None, profile) as client:
        listed = client.get(CHANNELS)
    if as_json:
        print_json(listed)
    elif listed["channels"]:
        print_table(["Name", "Kind", "To", "Last message", "Notices"], map(_row, listed["channels"]))
    else:
        remark("There are no channels. `pilothouse channels add` makes one.")


@commands.command()
def add(
    name: Name,
    kind: Annotated[Kind, Argument(case_sensitive=False)],
    to: Annotated[list[str] | None, Option(metavar="ADDRESS", help="For mail. Repeat it for several.")] = None,
    notice: Annotated[
        list[str] | None, Option(metavar="TYPE", help="Repeat it for several. All but evaluation.finished if unset.")
    ] = None,
    url: Url = None,
    profile: Profile = None,
) -> None:
    """Make a channel. A webhook's URL is asked for or read from standard input, and its signing secret is printed."""
    new: dict[str, Any] = {"name": name, "kind": kind, "addresses": to} | ({"notices": notice} if notice else {})
    with connect(url, None, profile) as client:
        if kind != Kind.mail and not to:
            new["url"] = ask("The webhook's URL (not shown)", hidden=True)
        secret = client.post(CHANNELS, new)["signing_secret"]
    remark(f"Added {name}.{' This is its signing secret, which is not shown again:' * bool(secret)}")
    if secret:
        print(secret)


@commands.command("test")
def send_test(name: Name, url: Url = None, profile: Profile = None) -> None:
    """Send a test message, and say what happened."""
    with connect(url, None, profile) as client:
        delivery = client.post(f"{_path_of(client, name)}/test")["delivery"]
    if delivery["status"] != "delivered":
        raise CommandError(delivery["outcome"])
    print(visible(delivery["outcome"]))


@commands.command()
def pause(name: Name, url: Url = None, profile: Profile = None) -> None:
    """Send nothing to a channel, and drop what waits for it."""
    with connect(url, None, profile) as client:
        client.patch(_path_of(client, name), {"paused": True})
    remark(f"Paused {name}.")


@commands.command()
def resume(name: Name, url: Url = None, profile: Profile = None) -> None:
    """Send to a channel again."""
    with connect(url, None, profile) as client:
        client.patch(_path_of(client, name), {"paused": False})
    remark(f"Resumed {name}.")


@commands.command()
def remove(name: Name, url: Url = None, profile: Profile = None) -> None:
    """Delete a channel and its history."""
    with connect(url, None, profile) as client:
        client.delete(_path_of(client, name))
    remark(f"Removed {name}.")


@commands.command()
def history(
    name: Annotated[str | None, Argument(help="Only this channel's.")] = None,
    limit: Annotated[int, Option(min=1, max=500, metavar="N", help="At most this many.")] = 50,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
) -> None:
    """List the last messages, and what became of each."""
    with connect(url, None, profile) as client:
        channel_id = name and named(client, CHANNELS, "channel", name)["id"]
        listed = client.get("/api/alerts/deliveries", channel_id=channel_id, per_page=limit)
    if as_json:
        return print_json(listed)
    rows = [
        [moment(each["created_at"]), each["channel"], each["title"], _status(each), each["outcome"] or ""]
        for each in listed["deliveries"]
    ]
    return print_table(["When", "Channel", "Message", "Status", "Outcome"], rows) if rows else remark("None yet.")


def _path_of(client: Client, name: str) -> str:
    return f"{CHANNELS}/{named(client, CHANNELS, 'channel', name)['id']}"


def _status(delivery: Any) -> Cell:
    return delivery["status"], COLOURS[delivery["status"]]


def _row(channel: Any) -> list[Cell]:
    last = "paused" if channel["paused"] else _status(channel["last_delivery"]) if channel["last_delivery"] else ""
    to = channel["host"] or ", ".join(channel["addresses"])
    return [channel["name"], channel["kind"], to, last, ", ".join(channel["notices"])]
