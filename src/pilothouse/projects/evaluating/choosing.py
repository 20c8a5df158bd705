"""Chooses whom a project evaluates."""

from pilothouse.access.caller import Caller
from pilothouse.agents.models import Agent
from pilothouse.agents.records import require_editing
from pilothouse.core.errors import Conflict, Invalid
from pilothouse.projects.evaluating.schemas import SyncedAgent
from pilothouse.projects.evaluating.target import set_target
from pilothouse.projects.feature import Projects
from pilothouse.projects.model_choice import first_model
from pilothouse.projects.models import Project
from pilothouse.projects.records import changing, current_sandbox, permitted_project, read_project
from pilothouse.runs.errors import RunFailure
from pilothouse.runs.sandboxed.tools import marks_of
from pilothouse.scoring.text import listed

PREFIX = "run_"


def list_synced_agents(projects: Projects, caller: Caller, project_id: str) -> list[SyncedAgent]:
    return _synced_agents(projects, read_project(projects.platform, caller, project_id))


def choose_target(projects: Projects, caller: Caller, project_id: str, slug: str | None) -> Agent:
    """None is the App assistant."""
    platform, tool = projects.platform, None
    project = permitted_project(platform, caller, project_id, scope="agents:write")
    require_editing(platform, caller, project.agent_id)
    if slug:
        tools = {each.slug: each.tool for each in _synced_agents(projects, project)}
        if (tool := tools.get(slug)) is None:
            known = f"Its agents are {listed(list(tools))}." if tools else "It declares none."
            raise Invalid(f"synced_agent: The checkout has no agent {slug}. {known}", code="unknown_agent")
    model = None if project.agent_id else first_model(platform, caller.tenant_id)
    with changing(platform, caller.tenant_id, project.id) as (session, project):
        agent = set_target(session, project, slug or None, tool, model)
        platform.events.publish(caller.tenant_id, "agent", agent.id, agent.status, session=session)
    return agent


def _synced_agents(projects: Projects, project: Project) -> list[SyncedAgent]:
    runs, sandbox = projects.runs, current_sandbox(projects.platform, project)
    if not (sandbox and sandbox.is_ready):
        message = "The checkout's agents are known once its sandbox serves. Boot the project first."
        raise Conflict(message, code="sandbox_not_ready")
    try:
        served = runs.loop.wait_for(runs.runtimes.list_tools(project.tenant_id, sandbox.id))
    except RunFailure as failure:
        raise Conflict(failure.message, code="sandbox_not_ready") from None
    scrub, found = projects.platform.vault.scrubber(project.tenant_id).scrub, dict[str, SyncedAgent]()
    for tool in served:
        marks = marks_of(tool)
        # An agent's own tool is listed before those of its actions. Another MCP server has only names to go by.
        is_named_so = tool.name.startswith(PREFIX) and "__" not in tool.name and not marks.function
        if slug := marks.agent or (tool.name.removeprefix(PREFIX) if is_named_so else None):
            found.setdefault(slug, SyncedAgent(slug=slug, tool=tool.name, description=scrub(tool.description)))
    return list(found.values())
