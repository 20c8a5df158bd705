"""Finds a console's records by the names that people type."""

from typing import Any

from pilothouse.cli.client import Client, segment
from pilothouse.cli.exits import BadCommand, CommandError

MOST_LISTED = 500


def agent_id_of(client: Client, slug: str) -> str:
    agents = client.get("/api/agents")["agents"]
    for field in ("slug", "id", "name"):
        if len(found := [agent for agent in agents if agent[field].casefold() == slug.casefold()]) == 1:
            return str(found[0]["id"])
    slugs = ", ".join(sorted(agent["slug"] for agent in agents)[:20]) or "none yet"
    raise CommandError(f"The console has no agent with the slug {slug}. Its agents: {slugs}.")


def evaluations_named(client: Client, name: str, agent_id: str | None) -> list[Any]:
    """Archived ones too."""
    return list(client.get("/api/evaluations", name=name, agent_id=agent_id, archived=True)["evaluations"])


def find_evaluation(client: Client, name_or_id: str, agent: str | None) -> Any:
    agent_id = agent_id_of(client, agent) if agent else None
    named = evaluations_named(client, name_or_id, agent_id)
    if len(named) > 1:
        slugs = ", ".join(row["agent"]["slug"] for row in named)
        raise BadCommand(f"Several agents have an evaluation named {name_or_id}. Choose one with --agent: {slugs}.")
    try:
        evaluation = client.get(f"/api/evaluations/{segment(named[0]['id'] if named else name_or_id)}")["evaluation"]
    except CommandError as error:
        if error.status != 404:
            raise
    else:
        if agent_id in (None, evaluation["agent_id"]):
            return evaluation
    owner = f"The agent {agent}" if agent else "The console"
    raise CommandError(f"{owner} has no evaluation named {name_or_id}. `pilothouse evals list` shows them.")
