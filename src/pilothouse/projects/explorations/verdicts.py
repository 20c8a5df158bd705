"""Whether the agent can call the tools that a candidate expects."""

from collections.abc import Collection

from pilothouse.agents.records import find_agent
from pilothouse.evaluations.records import find_evaluation
from pilothouse.evaluations.running.tools import offered_tools
from pilothouse.projects.evaluating.tools import callable_tools
from pilothouse.projects.explorations.models import Exploration, StoredCandidate
from pilothouse.projects.feature import Projects
from pilothouse.projects.records import load_project
from pilothouse.runs.errors import RunFailure


def tool_names(projects: Projects, exploration: Exploration) -> set[str] | None:
    """None when they cannot be read. It blocks while it asks the agent's servers."""
    if exploration.project_id:
        tools = callable_tools(projects, load_project(projects.platform, exploration.tenant_id, exploration.project_id))
        return None if tools is None else {tool.name for tool in tools}
    with projects.platform.database.read(exploration.tenant_id) as session:
        agent = find_agent(session, find_evaluation(session, exploration.evaluation_id or "").agent_id)
    if agent.status == "observed" or agent.declared_as == "callable":
        return set(agent.tools) or None  # It runs its own tools, and these are the ones that it has shown.
    try:
        return {tool.name for tool in offered_tools(projects.runs, agent)}
    except RunFailure:
        return None


def give_verdict(candidate: StoredCandidate, tools: Collection[str] | None) -> None:
    candidate.missing_tools = [
        name for name in candidate.expectations["tools"] if tools is not None and name not in tools
    ]
    candidate.verdict = "unverified" if tools is None else "needs_tool" if candidate.missing_tools else "answerable"
