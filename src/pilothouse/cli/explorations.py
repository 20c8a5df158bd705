"""`pilothouse explorations`: submits candidate scenarios for review, and lists what awaits one."""

import json
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from pilothouse.cli.client import Client, connect
from pilothouse.cli.evals.finding import find_evaluation
from pilothouse.cli.exits import BadCommand
from pilothouse.cli.inputs import read_input
from pilothouse.cli.options import AsJson, OwnApp, Profile, Url
from pilothouse.cli.project_finding import find_project
from pilothouse.cli.tables import Cell, print_table
from pilothouse.cli.terminal import moment, print_json, visible

EXPLORATIONS = "/api/explorations"
VERDICT_COLOURS = {"answerable": "green", "needs_tool": "yellow", "unverified": ""}

commands = Typer(help="Submit candidate scenarios for a person to review.", no_args_is_help=True)

Project = Annotated[str | None, Option(help="A project's name or id.")]
Evaluation = Annotated[str | None, Option(help="An evaluation's name or id.")]
Agent = Annotated[str | None, Option(help="The agent's slug, if several have an evaluation of that name.")]


@commands.command("list")
def list_(
    project: Project = None,
    evaluation: Evaluation = None,
    agent: Agent = None,
    limit: Annotated[int, Option(min=1, max=200)] = 50,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
    app: OwnApp = None,
) -> None:
    """List explorations, newest first."""
    with connect(url, app, profile) as client:
        listed = client.get(EXPLORATIONS, limit=limit, **_owner(client, project, evaluation, agent))
    if as_json:
        return print_json(listed)
    if not listed["explorations"]:
        return print("No explorations yet. `pilothouse explorations submit` makes one.")
    states = ("proposed", "accepted", "rejected")
    rows = [
        [row["id"], moment(row["created_at"]), row["source"], row["status"], *(str(row["counts"][s]) for s in states)]
        for row in listed["explorations"]
    ]
    return print_table(["Id", "Started", "Source", "Status", "To review", "Accepted", "Rejected"], rows)


@commands.command()
def submit(
    file: Annotated[Path, Argument(help="A list of candidates, in JSON or YAML. `-` is standard input.")],
    project: Project = None,
    evaluation: Evaluation = None,
    exploration: Annotated[str | None, Option(help="The id of an earlier submission to add them to.")] = None,
    agent: Agent = None,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
    app: OwnApp = None,
) -> None:
    """Submit candidates, and print each one's verdict and the address of the review."""
    if sum(map(bool, (project, evaluation, exploration))) != 1:
        raise BadCommand("Give one of --project, --evaluation and --exploration.")
    given = {"candidates": _candidates_in(file), "exploration_id": exploration}
    with connect(url, app, profile) as client:
        submitted = client.post(EXPLORATIONS, given | _owner(client, project, evaluation, agent))
    if as_json:
        return print_json(submitted)
    rows: list[list[Cell]] = [
        [
            str(row["id"]),
            (row["verdict"], VERDICT_COLOURS[row["verdict"]]),
            ", ".join(row["missing_tools"]),
            row["prompt"],
        ]
        for row in submitted["candidates"]
    ]
    print_table(["Id", "Verdict", "Missing tools", "Prompt"], rows)
    return print(f"Review them at {visible(submitted['review_url'])}")


def _owner(client: Client, project: str | None, evaluation: str | None, agent: str | None) -> dict[str, Any]:
    return {
        "project_id": find_project(client, project)["id"] if project else None,
        "evaluation_id": find_evaluation(client, evaluation, agent)["id"] if evaluation else None,
    }


def _candidates_in(file: Path) -> list[Any]:
    from pilothouse.scoring.scenarios import ScoringError
    from pilothouse.scoring.suites.reading import yaml_document
    from pilothouse.scoring.suites.values import data_of

    data = read_input(file)
    try:
        try:
            document = json.loads(data)
        except (ValueError, RecursionError):
            with yaml_document(data) as parsed:
                document = data_of(parsed, (0,), keep_spelling=True)
    except ScoringError as error:
        raise BadCommand(f"{file}: {error}") from None
    candidates = document.get("candidates") if isinstance(document, dict) else document
    if not isinstance(candidates, list):
        raise BadCommand(f"{file} must hold a list of candidates, each with a prompt and a rubric.")
    return [{"prompt": each} if isinstance(each, str) else each for each in candidates]
