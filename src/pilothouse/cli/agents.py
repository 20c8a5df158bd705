"""`pilothouse agents`."""

from typing import Annotated, Any

from typer import Argument, Typer

from pilothouse.cli.client import connect
from pilothouse.cli.evals.finding import agent_id_of
from pilothouse.cli.options import AsJson, Limit, OwnApp, Profile, Url
from pilothouse.cli.tables import Cell, print_table
from pilothouse.cli.terminal import moment, print_json, remark
from pilothouse.scoring.formats import display

commands = Typer(help="List agents and their versions.", no_args_is_help=True)


@commands.command("list")
def list_(
    limit: Limit = 200, as_json: AsJson = False, url: Url = None, profile: Profile = None, app: OwnApp = None
) -> None:
    """List the agents, with their scorecards."""
    with connect(url, app, profile) as client:
        listed = client.get("/api/agents")
    agents = listed["agents"][:limit]
    if as_json:
        return print_json(listed | {"agents": agents})
    print_table(["Slug", "Status", "Model", "Version", "Runs", "Success", "Cost"], map(_row, agents))
    if more := len(listed["agents"]) - len(agents):
        remark(f"And {more:,} more. Raise --limit to see them.")
    return None


@commands.command()
def versions(
    agent: Annotated[str, Argument(help="Its slug, id or name.")],
    limit: Limit = 20,
    as_json: AsJson = False,
    url: Url = None,
    profile: Profile = None,
    app: OwnApp = None,
) -> None:
    """List an agent's versions, newest first."""
    with connect(url, app, profile) as client:
        listed = client.pages(f"/api/agents/{agent_id_of(client, agent)}/versions", "versions", "limit", limit)
    if as_json:
        return print_json(listed)
    rows = [
        [
            str(version["version_number"]),
            moment(version["created_at"]),
            version["created_by"] or display.NOTHING,
            version["revision"] or (version["release_digest"] or display.NOTHING)[:12],
            version["change_summary"],
        ]
        for version in listed["versions"]
    ]
    return print_table(["Version", "Made", "By", "Release", "Change"], rows)


def _row(agent: Any) -> list[Cell]:
    stats = agent["stats"]
    return [
        agent["slug"],
        agent["status"],
        agent["model"],
        str(agent["version_number"]),
        f"{stats['runs']:,}",
        display.rate(stats["success_rate"]),
        display.money(stats["cost"]),
    ]
