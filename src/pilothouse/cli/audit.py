"""`pilothouse audit`: who did what that takes a permission."""

from enum import StrEnum
from typing import Annotated, Any

from typer import Option

from pilothouse.cli.client import connect
from pilothouse.cli.options import AsJson, Limit, OwnApp, Profile, Url
from pilothouse.cli.tables import Cell, print_table
from pilothouse.cli.terminal import moment, print_json, remark
from pilothouse.cli.traces.commands import Since

COLOURS = {"allowed": "", "refused": "red", "failed": "yellow"}


class Outcome(StrEnum):
    allowed = "allowed"
    refused = "refused"
    failed = "failed"


def audit(
    search: Annotated[str | None, Option("--search", "-q", metavar="TEXT", help="In names, ids and addresses.")] = None,
    actor: Annotated[str | None, Option(metavar="WHO", help="Only this member's or key's, by id or name.")] = None,
    action: Annotated[str | None, Option(metavar="NAME", help="Only this permission's, such as run_commands.")] = None,
    target: Annotated[str | None, Option(metavar="ID", help="Only what was done to this, by id or name.")] = None,
    outcome: Annotated[Outcome | None, Option(case_sensitive=False)] = None,
    since: Since = None,
    limit: Limit = 50,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
    app: OwnApp = None,
) -> None:
    """List who did what that takes a permission, newest first."""
    wanted = {"q": search, "actor": actor, "action": action, "target": target, "outcome": outcome, "minutes": since}
    with connect(url, app, profile) as client:
        listed = client.pages("/api/audit_log", "entries", "per_page", limit, **wanted)
    if as_json:
        return print_json(listed)
    if not listed["entries"]:
        return remark("No entry matches." if any(wanted.values()) else "The audit log is empty.")
    print_table(["When", "Who", "What", "On", "From", "Outcome"], map(_row, listed["entries"]))
    return remark("There are more. Raise --limit to see them.") if listed["next_before"] else None


def _row(entry: Any) -> list[Cell]:
    member, key = entry["actor_name"] or entry["actor_id"], entry["key_name"] and f"key {entry['key_name']}"
    return [
        moment(entry["created_at"]),
        ", ".join(filter(None, [member, key])) or "-",
        entry["operation"] + (f" ({entry['detail']})" if entry["detail"] else ""),
        " ".join(filter(None, [entry["target_type"], entry["target_name"] or entry["target_id"]])) or "-",
        " ".join(filter(None, [entry["door"], entry["address"]])),
        (entry["outcome"], COLOURS[entry["outcome"]]),
    ]
