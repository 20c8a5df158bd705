"""Where the setup of projects stands, and what waits for a person."""

from collections.abc import Sequence

from sqlalchemy import func, select
from sqlalchemy.orm import load_only

from pilothouse.access.caller import Caller
from pilothouse.access.execution import EXECUTION_IS_OFF
from pilothouse.access.platform import Platform
from pilothouse.agents.providers.credentials import configured_providers
from pilothouse.core.database import now
from pilothouse.projects.feature import Projects
from pilothouse.projects.models import Project
from pilothouse.projects.records import permitted_project
from pilothouse.projects.setup.models import ProjectSetup
from pilothouse.projects.setup.records import agent_key, new_setup
from pilothouse.projects.setup.schemas import SetupRun, SetupSummary
from pilothouse.runs.models import InputRequest, Run
from pilothouse.runs.owned import owned_agent_id
from pilothouse.runs.reading import list_input_requests
from pilothouse.runs.schemas import InputRequestList, InputRequestQuery

NO_MODEL = (
    "The setup assistant needs a model, and the organization has no provider's key. "
    "Add one under Settings → Providers, or set what the boot needs on the Environment tab."
)


def setup_summaries(platform: Platform, found: Sequence[Project]) -> dict[str, SetupSummary]:
    """By the project's id. They are of one tenant."""
    tenant_id, ids = found[0].tenant_id, [project.id for project in found]
    reason = _unavailable_because(platform, tenant_id)
    shown = load_only(*(getattr(Run, name) for name in SetupRun.model_fields))
    query = select(ProjectSetup, Run).outerjoin(Run, Run.id == ProjectSetup.run_id).options(shown)
    with platform.database.read(tenant_id) as session:
        stored = {row[0].project_id: row for row in session.execute(query.where(ProjectSetup.project_id.in_(ids)))}
    summaries = {}
    for project_id in ids:
        setup, run = stored.get(project_id) or (new_setup(project_id), None)
        facts = {"available": reason is None, "reason": reason, "run": run and SetupRun.model_validate(run)}
        summaries[project_id] = SetupSummary.model_validate(vars(setup) | facts)
    return summaries


def pending_counts(platform: Platform, found: Sequence[Project]) -> dict[str, int]:
    agents = {project.id: _agents_of(project) for project in found}
    query = (
        select(Run.agent_id, func.count(InputRequest.id))
        .join(InputRequest, InputRequest.run_id == Run.id)
        .where(InputRequest.status == "pending", (InputRequest.expires_at <= now()).is_not(True))
        .group_by(Run.agent_id)
    )
    with platform.database.read(found[0].tenant_id) as session:
        counts = dict(session.execute(query).all())
    return {project_id: sum(counts.get(each, 0) for each in own) for project_id, own in agents.items()}


def list_requests(projects: Projects, caller: Caller, project_id: str, query: InputRequestQuery) -> InputRequestList:
    project = permitted_project(projects.platform, caller, project_id, scope="runs:read")
    return list_input_requests(projects.runs, caller, query, among_agents=_agents_of(project))


def _agents_of(project: Project) -> list[str]:
    return [owned_agent_id(agent_key(project.id)), *filter(None, [project.agent_id])]


def _unavailable_because(platform: Platform, tenant_id: str) -> str | None:
    if not platform.settings.execution_enabled:
        return EXECUTION_IS_OFF
    return None if configured_providers(platform, tenant_id) else NO_MODEL
