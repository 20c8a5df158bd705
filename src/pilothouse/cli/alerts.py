"""`pilothouse alerts`: thresholds on error rate, latency, cost and live scores."""

from enum import StrEnum
from typing import Annotated, Any

from typer import Argument, Option, Typer

from pilothouse.cli.channels import CHANNELS
from pilothouse.cli.client import Client, connect
from pilothouse.cli.naming import named
from pilothouse.cli.options import AsJson, Profile, Url
from pilothouse.cli.tables import Cell, print_table
from pilothouse.cli.terminal import moment, print_json, remark, visible

ALERTS = "/api/alerts"
COLOURS = {"firing": "red", "ok": "green"}

commands = Typer(help="Set thresholds, and see which are crossed.", no_args_is_help=True)

Name = Annotated[str, Argument(help="The alert's name.")]
Filter = Annotated[str | None, Option(metavar="NAME", help="Only traces with this one.")]


class Metric(StrEnum):
    error_rate = "error_rate"
    p50_ms = "p50_ms"
    p95_ms = "p95_ms"
    p99_ms = "p99_ms"
    cost = "cost"
    live_score = "live_score"


@commands.command("list")
def list_(as_json: AsJson = False, url: Url = None, profile: Profile = None) -> None:
    """List the alerts, those that fire first."""
    with connect(url, None, profile) as client:
        listed = client.get(ALERTS)
    if as_json:
        print_json(listed)
    elif listed["alerts"]:
        print_table(["Name", "State", "Since", "Now", "Condition"], map(_row, listed["alerts"]))
    else:
        remark("There are no alerts. `pilothouse alerts add` makes one.")


@commands.command()
def add(
    name: Name,
    metric: Annotated[Metric, Argument(case_sensitive=False)],
    threshold: Annotated[float, Argument(help="Percent, milliseconds or dollars. For live_score, the least mean.")],
    minutes: Annotated[int, Option(metavar="N", help="The window.")] = 15,
    min_samples: Annotated[int, Option(metavar="N", help="With fewer requests or scores it does not fire.")] = 10,
    agent: Filter = None,
    service: Filter = None,
    environment: Filter = None,
    source: Annotated[list[str] | None, Option(help="Repeat it for several. app and workbench if unset.")] = None,
    rule: Annotated[str | None, Option(metavar="NAME", help="For live_score: the live scoring rule.")] = None,
    channel: Annotated[list[str] | None, Option(metavar="NAME", help="Tell only these channels.")] = None,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
) -> None:
    """Make an alert."""
    condition = {"metric": metric, "threshold": threshold, "window_minutes": minutes, "min_samples": min_samples}
    filters = {"agent": agent, "service": service, "environment": environment, "sources": source or None}
    with connect(url, None, profile) as client:
        filters["live_rule_id"] = rule and named(client, "/api/live_scoring/rules", "rule", rule)["id"]
        channel_ids = [named(client, CHANNELS, "channel", each)["id"] for each in channel] if channel else None
        reply = client.post(ALERTS, {"name": name, "condition": condition | filters, "channel_ids": channel_ids})
    alert = reply["alert"]
    firing = " It is firing." * (alert["state"] == "firing")
    return print_json(reply) if as_json else print(visible(f"{alert['description']}. Now: {alert['reading']}.{firing}"))


@commands.command()
def pause(name: Name, url: Url = None, profile: Profile = None) -> None:
    """Stop checking an alert."""
    with connect(url, None, profile) as client:
        client.patch(_path_of(client, name), {"paused": True})
    remark(f"Paused {name}.")


@commands.command()
def resume(name: Name, url: Url = None, profile: Profile = None) -> None:
    """Check an alert again."""
    with connect(url, None, profile) as client:
        client.patch(_path_of(client, name), {"paused": False})
    remark(f"Resumed {name}.")


@commands.command()
def remove(name: Name, url: Url = None, profile: Profile = None) -> None:
    """Delete an alert."""
    with connect(url, None, profile) as client:
        client.delete(_path_of(client, name))
    remark(f"Removed {name}.")


def _path_of(client: Client, name: str) -> str:
    return f"{ALERTS}/{named(client, ALERTS, 'alert', name)['id']}"


def _row(alert: Any) -> list[Cell]:
    state = alert["state"].replace("_", " "), COLOURS.get(alert["state"], "")
    since = moment(alert["firing_since"]) if alert["firing_since"] else ""
    return [alert["name"], state, since, alert["reading"], alert["description"]]
