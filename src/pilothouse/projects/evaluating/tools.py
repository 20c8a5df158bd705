"""What a project's agent can call, as its sandbox has it now."""

from pilothouse.evaluations.running.tools import Offered, offered_tools
from pilothouse.projects.feature import Projects
from pilothouse.projects.models import Project
from pilothouse.projects.records import agent_of, current_sandbox
from pilothouse.runs.errors import RunFailure


def callable_tools(projects: Projects, project: Project) -> list[Offered] | None:
    """As its runs have them, the browser's among them while one runs. None if they cannot be read. It blocks."""
    sandbox = current_sandbox(projects.platform, project)
    with projects.platform.database.read(project.tenant_id) as session:
        agent = agent_of(session, project)
    if not (agent and sandbox and sandbox.is_ready):
        return None
    try:
        return offered_tools(projects.runs, agent, sandbox.id)
    except RunFailure:
        return None
