import re
import sys
from enum import StrEnum
from math import ceil
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, BadParameter, Option, Typer

from pilothouse.cli.client import Client, connect, segment
from pilothouse.cli.exits import BadCommand, CommandError
from pilothouse.cli.options import AsJson, Limit, Output, OwnApp, Profile, Url
from pilothouse.cli.terminal import print_json, remark, write_pieces
from pilothouse.scoring.text import counted

TRACES = "/api/traces"
MINUTES_IN = {"": 1, "m": 1, "h": 60, "d": 1440, "w": 10_080}

commands = Typer(help="List, read, follow, export and import traces.", no_args_is_help=True)


class Status(StrEnum):
    ok = "ok"
    error = "error"


class Format(StrEnum):
    otlp = "otlp"
    jsonl = "jsonl"
    parquet = "parquet"


FORMATS_BY_SUFFIX = {".jsonl": Format.jsonl, ".ndjson": Format.jsonl, ".parquet": Format.parquet}


def parse_minutes(text: str) -> int:
    match = re.fullmatch(r"(\d{1,8}(?:\.\d+)?) ?([mhdw]?)", text.strip().lower())
    if not match or not float(match[1]):
        raise BadParameter("write minutes, or a time such as 30m, 6h or 7d")
    return ceil(float(match[1]) * MINUTES_IN[match[2]])


def _only(metavar: str, what: str) -> Any:
    return Option(metavar=metavar, help=f"Only {what}.")


Agent = Annotated[str | None, _only("NAME", "this agent's, by its name or slug")]
Since = Annotated[int | None, Option(parser=parse_minutes, metavar="TIME", help="How far back: 90, 30m, 6h or 7d.")]
Outcome = Annotated[Status | None, Option(case_sensitive=False, help="Only those that ended so.")]
Service = Annotated[str | None, _only("NAME", "this service's")]
Model = Annotated[str | None, _only("NAME", "those that called this model")]
Environment = Annotated[str | None, _only("NAME", "this environment's")]
Source = Annotated[str | None, _only("A,B", "from these sources, such as app or evaluation")]
Search = Annotated[str | None, Option("--search", "-q", metavar="TEXT", help='Words, prefixes* and "phrases".')]


@commands.command("list")
def list_(
    search: Search = None,
    agent: Agent = None,
    since: Since = None,
    status: Outcome = None,
    service: Service = None,
    model: Model = None,
    environment: Environment = None,
    source: Source = None,
    limit: Limit = 20,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
    app: OwnApp = None,
) -> None:
    """List the newest traces."""
    with connect(url, app, profile) as client:
        wanted = _filters(client, agent, status, service, model, environment, source)
        listed = client.pages(TRACES, "traces", "per_page", limit, q=search, minutes=since, **wanted)
    if as_json:
        return print_json(listed)
    if not listed["traces"]:
        return remark("No trace matches." if search or since or wanted else "There are no traces yet.")
    from pilothouse.cli.traces.lines import Lines

    lines = Lines(listed["traces"])
    return print("\n".join([lines.heading(), *map(lines.of, listed["traces"])]))


@commands.command()
def get(
    id: Annotated[str, Argument(help="A trace's id, or at least its first eight characters.")],
    full: Annotated[bool, Option("--full", help="Every span, and every message whole.")] = False,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
    app: OwnApp = None,
) -> None:
    """Draw a trace's waterfall, and print its conversation."""
    with connect(url, app, profile) as client:
        reply = _read(client, id, attributes=as_json)
    if as_json:
        return print_json(reply)
    from pilothouse.cli.traces.detail import detail_lines

    return print("\n".join(detail_lines(reply["trace"], full)))


@commands.command()
def tail(
    search: Search = None,
    agent: Agent = None,
    since: Since = None,
    status: Outcome = None,
    service: Service = None,
    model: Model = None,
    environment: Environment = None,
    source: Source = None,
    as_json: Annotated[bool, Option("--json", help="Print a line of JSON for each trace.")] = False,
    url: Url = None,
    profile: Profile = None,
    app: OwnApp = None,
) -> None:
    """Print each trace as it ends, until Ctrl+C."""
    from pilothouse.cli.traces.tail import print_tail

    with connect(url, app, profile) as client:
        wanted = _filters(client, agent, status, service, model, environment, source)
        print_tail(client, wanted | {"q": search}, since, as_json)


@commands.command()
def export(
    ids: Annotated[list[str] | None, Argument(metavar="[ID]...", help="Default: all that the filters let by.")] = None,
    search: Search = None,
    agent: Agent = None,
    since: Since = None,
    status: Outcome = None,
    service: Service = None,
    model: Model = None,
    environment: Environment = None,
    source: Source = None,
    user: Annotated[str | None, _only("ID", "this end user's")] = None,
    format: Annotated[Format | None, Option(case_sensitive=False, help="Default: by the file's name, or otlp.")] = None,
    as_json: Annotated[bool, Option("--json", hidden=True)] = True,
    output: Output = None,
    url: Url = None,
    profile: Profile = None,
    app: OwnApp = None,
) -> None:
    """Print traces as OTLP/JSON, which `traces import` takes, or as JSON Lines or Parquet."""
    format = format or FORMATS_BY_SUFFIX.get(output.suffix.lower() if output else "", Format.otlp)
    if format is Format.parquet and output is None and sys.stdout.isatty():
        raise BadCommand("Parquet is not text. Give --output FILE.")
    with connect(url, app, profile) as client:
        whole_ids = [_read(client, id, attributes=False)["trace"]["trace_id"] for id in ids or ()]
        query = _filters(client, agent, status, service, model, environment, source)
        query |= {"trace_id": whole_ids or None, "q": search, "minutes": since, "user": user, "format": format}
        with client.stream("GET", f"{TRACES}/export", query=query) as reply:
            write_pieces(reply.iter_bytes() if format is Format.parquet else reply.iter_text(), output)


@commands.command("import")
def import_(
    file: Annotated[Path, Argument(help="OTLP/JSON or the native format. - is standard input.")],
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
    app: OwnApp = None,
) -> None:
    """Send a file of traces. Doing it twice stores them once."""
    from pilothouse.cli.traces.importing import read_batches, send

    batches, count = read_batches(file)
    with connect(url, app, profile) as client:
        rejected, reason = send(client, batches)
    if as_json:
        print_json({"traces": count, "rejected": rejected, "reason": reason})
    if rejected:
        raise CommandError(f"The console left out {rejected:,}, and stored any others: {reason}")
    if not as_json:
        print(f"Imported {counted(count, 'trace')}.")


def _read(client: Client, id: str, attributes: bool) -> Any:
    id = id.strip()
    reply = client.get(f"{TRACES}/{segment(id)}", attributes=attributes) if id and "/" not in id else {}
    if "trace" not in reply:  # `facets` is another route.
        raise CommandError("There is no trace with this id.")
    return reply


def _filters(
    client: Client,
    agent: str | None,
    status: Status | None,
    service: str | None,
    model: str | None,
    environment: str | None,
    source: str | None,
) -> dict[str, Any]:
    named = {"status": status, "service": service, "model": model, "environment": environment, "source": source}
    given = {name: value for name, value in named.items() if value}
    return _agent_filters(client, agent) | given if agent else given


def _agent_filters(client: Client, agent: str) -> dict[str, Any]:
    """Traces hold names. An observed agent's slug also stands for its service and its action."""
    seen = client.get(f"{TRACES}/facets")["agents"]
    if alike := [name for name in seen if name.casefold() == agent.casefold()]:
        return {"agent": agent if agent in alike else alike[0]}
    for each in client.get("/api/agents")["agents"]:
        if agent.casefold() in (each["slug"], each["name"].casefold()):
            if each["status"] != "observed":
                return {"agent": each["name"]}
            name = each["agent_class_name"] or each["name"]
            return {"agent": name, "service": each["service_name"], "action": each["action_name"]}
    return {"agent": agent}
