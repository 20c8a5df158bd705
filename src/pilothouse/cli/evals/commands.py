import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from pilothouse.cli.client import connect, segment
from pilothouse.cli.evals.finding import MOST_LISTED, agent_id_of, find_evaluation
from pilothouse.cli.evals.publishing import envelope_of, publish
from pilothouse.cli.evals.run import RunId, Source, run
from pilothouse.cli.exits import BadCommand
from pilothouse.cli.inputs import read_input
from pilothouse.cli.options import Agent, AsJson, Output, OwnApp, Profile, Url
from pilothouse.cli.tables import print_table
from pilothouse.cli.terminal import moment, print_json, visible, write_document

commands = Typer(help="Run evaluations as a gate, and read and publish their reports.", no_args_is_help=True)
commands.command()(run)


class Format(StrEnum):
    json = "json"
    html = "html"
    md = "md"
    junit = "junit"


@commands.command("list")
def list_(
    agent: Agent = None,
    limit: Annotated[int, Option(min=1, max=MOST_LISTED)] = 50,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
    app: OwnApp = None,
) -> None:
    """List the evaluations, with how each stands."""
    with connect(url, app, profile) as client:
        listed = client.get("/api/evaluations", agent_id=agent and agent_id_of(client, agent), limit=limit)
    if as_json:
        return print_json(listed)
    rows = [
        [row["id"], row["name"], row["agent"]["slug"], str(row["scenario_count"]), row["standing"], _passes(row)]
        for row in listed["evaluations"]
    ]
    return print_table(["Id", "Name", "Agent", "Scenarios", "Standing", "Passed"], rows)


@commands.command()
def runs(
    evaluation: Annotated[str, Argument(help="Its id or its exact name.")],
    agent: Agent = None,
    limit: Annotated[int, Option(min=1, max=20)] = 20,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
    app: OwnApp = None,
) -> None:
    """List an evaluation's newest runs."""
    with connect(url, app, profile) as client:
        newest = find_evaluation(client, evaluation, agent)["runs"][:limit]
    if as_json:
        return print_json({"runs": newest})
    rows = [
        [each["id"], str(each["number"]), each["status"], moment(each["created_at"]), _passes(each)] for each in newest
    ]
    return print_table(["Id", "Run", "Status", "Started", "Passed"], rows)


@commands.command()
def report(
    run_id: Annotated[str, Argument(metavar="RUN", help="A run's id, or the id that it was published under.")],
    format: Annotated[
        Format | None, Option(case_sensitive=False, help="Default: by the file's name; md on a terminal; else json.")
    ] = None,
    as_json: AsJson = False,
    output: Output = None,
    url: Url = None,
    profile: Profile = None,
    app: OwnApp = None,
) -> None:
    """Print the report of a complete run. As JSON it is what `evals import` takes."""
    with connect(url, app, profile) as client:
        envelope = client.get(f"/api/evaluation_reports/{segment(run_id)}")
    if as_json:
        format = format or Format.json
    elif output:
        format = format or {".html": Format.html, ".md": Format.md, ".xml": Format.junit}.get(output.suffix.lower())
    elif sys.stdout.isatty():
        format = format or Format.md
    if format in (None, Format.json):
        return write_document(json.dumps(envelope, indent=2) + "\n", output)
    from pilothouse.scoring.report import Report

    read = Report.model_validate(envelope["report"])
    read.metadata.setdefault("suite", envelope["suite"])
    text = read.to_html() if format == Format.html else read.to_markdown() if format == Format.md else read.to_junit()
    return write_document(text, output)


@commands.command("import")
def import_(
    file: Annotated[Path, Argument(help="A report from `evals run --json`, or from `evals report`.")],
    run_id: RunId = None,
    source: Source = None,
    agent: Annotated[str | None, Option(metavar="NAME", help="The name of the agent that it is of.")] = None,
    suite: Annotated[str | None, Option(metavar="NAME", help="Default: the one that the report names.")] = None,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
    app: OwnApp = None,
) -> None:
    """Publish a report from a file. Doing it twice stores it once."""
    document = _read_object(file)
    if "report" in document:
        named = {"run_id": run_id, "source": source, "agent_name": agent, "suite": suite}
        envelope = document | {name: value for name, value in named.items() if value}
    else:
        metadata = given if isinstance(given := document.get("metadata"), dict) else {}
        agent, suite = agent or metadata.get("agent"), suite or metadata.get("suite") or file.stem
        if not agent:
            raise BadCommand(f"{file} does not say which agent it is of. Name one with --agent.")
        envelope = envelope_of(document, run_id, source, agent, suite)
    with connect(url, app, profile) as client:
        receipt = publish(client, envelope)
    if as_json:
        return print_json(receipt)
    return print(visible(f"{'Already published' if receipt.get('duplicate') else 'Published'}: {receipt['url']}"))


def _read_object(file: Path) -> dict[str, Any]:
    try:
        document = json.loads(read_input(file))
    except (ValueError, RecursionError) as error:
        raise BadCommand(f"{file} is not JSON: {error}.") from None
    if not isinstance(document, dict):
        raise BadCommand(f"{file} is not a report: it holds no JSON object.")
    return document


def _passes(row: Any) -> str:
    return ", ".join(f"{label} {each['passed']}/{each['total']}" for label, each in row["per_model"].items())
