"""`pilothouse data`: the space that is used, retention, redaction rules, and deleting an end user's data."""

import time
from functools import partial
from typing import Annotated, Any

from typer import Argument, Option, Typer

from pilothouse.cli.client import connect, patiently
from pilothouse.cli.exits import BadCommand
from pilothouse.cli.inputs import require_agreement
from pilothouse.cli.opening import platform_for
from pilothouse.cli.options import App, AsJson, DatabaseUrl, DataDir, OwnApp, Profile, Url, Yes
from pilothouse.cli.tables import print_table
from pilothouse.cli.terminal import print_json, remark, visible, write_document

DATA = "/api/data"
POLL_SECONDS = 0.3
LIMITS = {
    "trace_days": "Traces, days",
    "run_days": "Runs, days",
    "recording_days": "Recordings, days",
    "max_megabytes": "Size, MB",
}

commands = Typer(help="See the space used, set retention and redaction, delete a user's data.", no_args_is_help=True)

DryRun = Annotated[bool, Option("--dry-run", help="Say what would be deleted, and change nothing.")]
Days = Annotated[str | None, Option(metavar="DAYS", help="Delete those older than this. `never` keeps them.")]


@commands.command()
def space(as_json: AsJson = False, url: Url = None, profile: Profile = None, app: OwnApp = None) -> None:
    """Show the space that traces, runs and recordings take."""
    with connect(url, app, profile) as client:
        used = client.get(f"{DATA}/space")
    if as_json:
        return print_json(used)
    kinds = ("traces", "runs", "recordings")
    rows = [[kind.capitalize(), f"{used[kind]['count']:,}", _size(used[kind]["bytes"])] for kind in kinds]
    on_disk = [] if used["disk_bytes"] is None else [["Everything on disk", "", _size(used["disk_bytes"])]]
    return print_table(["What", "Count", "Size"], rows + on_disk)


@commands.command()
def retention(
    traces: Days = None,
    runs: Days = None,
    recordings: Days = None,
    megabytes: Annotated[str | None, Option(metavar="MB", help="Above this, delete the oldest. Or `never`.")] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
    app: OwnApp = None,
) -> None:
    """Show the limits, or change those that are given."""
    typed = zip(LIMITS, (traces, runs, recordings, megabytes), strict=True)
    changes = {name: _limit(text) for name, text in typed if text is not None}
    with connect(url, app, profile) as client:
        current = client.get(f"{DATA}/retention")
        if changes or dry_run:
            expired = client.post(f"{DATA}/retention/preview", limits := current["limits"] | changes)
            if dry_run:
                return print_json(expired) if as_json else print(f"This would delete {_listed(expired)}.")
            if any(expired.values()):
                require_agreement(f"This deletes {_listed(expired)} now, for good.", yes=yes)
            current = client.put(f"{DATA}/retention", limits)
    if as_json:
        return print_json(current)
    columns = current["limits"], current["operator_limits"]
    rows = (
        [label, *(f"{each[name]:,g}" if each[name] else "none" for each in columns)] for name, label in LIMITS.items()
    )
    return print_table(["Limit", "Yours", "The operator's"], rows)


@commands.command()
def redact(
    kind: Annotated[list[str] | None, Option(metavar="NAME", help="Add a built-in kind, such as email.")] = None,
    pattern: Annotated[list[str] | None, Option(metavar="REGEX", help="Add a pattern.")] = None,
    attribute: Annotated[list[str] | None, Option(metavar="NAME", help="Add an attribute's name.")] = None,
    remove: Annotated[list[str] | None, Option(metavar="RULE", help="Remove a kind, a pattern or a name.")] = None,
    sample: Annotated[
        str | None, Option("--try", metavar="TEXT", help="Print this as it would be stored, and save nothing.")
    ] = None,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
    app: OwnApp = None,
) -> None:
    """Show the redaction rules, change them, or try them."""
    added = {"kinds": [each.strip().lower() for each in kind or ()], "patterns": pattern, "attributes": attribute}
    with connect(url, app, profile) as client:
        saved, removed = client.get(f"{DATA}/redaction")["rules"], set(remove or ())
        if unknown := removed.difference(*saved.values()):
            raise BadCommand(f"There is no rule {min(unknown)}. `pilothouse data redact` lists them.")
        rules = {part: [each for each in saved[part] if each not in removed] + (added[part] or []) for part in saved}
        if sample is not None:
            tried = client.post(f"{DATA}/redaction/try", {"text": sample, "rules": rules})
            return print_json(tried) if as_json else write_document(tried["text"], None)
        if rules != saved:
            rules = client.put(f"{DATA}/redaction", rules)["rules"]
    if as_json:
        return print_json(rules)
    rows = [[part.removesuffix("s"), rule] for part, listed in rules.items() for rule in listed]
    return print_table(["Type", "Rule"], rows) if rows else remark("There are no redaction rules.")


@commands.command()
def erase(
    user: Annotated[str, Argument(help="The id that traces report, or that of the actor of runs.")],
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
    app: OwnApp = None,
) -> None:
    """Delete all of one end user's data, and wait until it is gone."""
    with connect(url, app, profile) as client:
        found = client.post(f"{DATA}/erasures/preview", {"user": user})
        if not dry_run and any(found["counts"].values()):
            require_agreement(f"This deletes {_listed(found['counts'])}, for good.", yes=yes)
            found = client.post(f"{DATA}/erasures", {"user": user})["erasure"]
            while found["status"] != "done":
                time.sleep(POLL_SECONDS)
                found = patiently(partial(client.get, f"{DATA}/erasures/{found['id']}"), attempts=8)["erasure"]
    if as_json:
        return print_json(found)
    if any(found["counts"].values()):
        print(f"{'This would delete' if dry_run else 'Deleted'} {_listed(found['counts'])}.")
    else:
        print("Nothing of this user's is stored. Letter case counts.")
    for record in found["kept"]:
        print(visible(f"Kept: {record['name']} ({record['path']}). {record['reason']}"))
    if found.get("files_rewritten") is False:
        remark("The database was too large to rewrite while serving. `pilothouse data compact` does it.")
    return None


@commands.command()
def compact(data_dir: DataDir = None, database_url: DatabaseUrl = None, app: App = None) -> None:
    """Rewrite the database, so that no byte of a deleted record is left. Writes wait or are refused meanwhile."""
    from contextlib import closing

    from pilothouse.core.settings import load_settings
    from pilothouse.traces.price_list import price_book
    from pilothouse.traces.store.sql_store import SqlTraceStore
    from pilothouse.upkeep.backup.copies import require_console
    from pilothouse.upkeep.space import bytes_on_disk, rewrite_files

    if not app:  # Or it would make an empty console, and say that it had compacted that.
        require_console(load_settings(data_dir=data_dir, database_url=database_url))
    with closing(platform_for(app, data_dir, database_url)) as platform:
        database = platform.database
        with closing(SqlTraceStore(database.url, partial(price_book, database))) as store:
            before = bytes_on_disk(database, store)
            rewrite_files(database, store, None)
            print(f"The database took {_size(before)}, and now takes {_size(bytes_on_disk(database, store))}.")


def _limit(text: str) -> float | None:
    try:
        return None if text.strip().lower() == "never" else float(text)
    except ValueError:
        raise BadCommand(f"{text!r} is no limit. Write a number, or never.") from None


def _listed(counts: dict[str, Any]) -> str:
    singular = {name: name.replace("ies", "y").removesuffix("s") for name in counts}
    named = (f"{count:,} {name if count > 1 else singular[name]}" for name, count in counts.items() if count)
    return ", ".join(named).replace("_", " ") or "nothing"


def _size(size: int) -> str:
    return f"{size / 1e9:,.2f} GB" if size >= 1e9 else f"{size / 1e6:,.1f} MB"
