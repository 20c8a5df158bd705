from functools import partial
from typing import Any

from sqlalchemy import Select, false, select

from pilothouse.projects.explorations.models import WALKING, Exploration
from pilothouse.projects.explorer.agent import agent_key
from pilothouse.projects.explorer.browsers import RELEASE_JOB, release_later
from pilothouse.projects.explorer.tending import WALK_JOB, tend_walk
from pilothouse.projects.explorer.tools import TOOLSET, explorer_tools
from pilothouse.projects.feature import Projects
from pilothouse.runs.owned import delete_owned_agent
from pilothouse.sandboxes.browsing.models import SandboxBrowser


def register_explorer(projects: Projects) -> None:
    platform = projects.platform
    platform.jobs.register(WALK_JOB, partial(tend_walk, projects), is_long=True)
    platform.jobs.register(RELEASE_JOB, partial(release_later, projects))
    platform.jobs.recover(WALK_JOB, _walks_under_way())
    projects.runs.owned_toolsets[TOOLSET] = partial(explorer_tools, projects)
    projects.on_delete.append(lambda session, project: delete_owned_agent(platform, session, agent_key(project)))


def _walks_under_way() -> Select[*tuple[Any, ...]]:
    """Only the job knew who had started the browser, so that is left to stop with its sandbox."""
    its_own = select(SandboxBrowser.id).where(
        SandboxBrowser.sandbox_id == Exploration.sandbox_id, SandboxBrowser.created_at <= Exploration.created_at
    )
    return select(
        Exploration.tenant_id,
        Exploration.id.label("exploration_id"),
        its_own.order_by(SandboxBrowser.created_at.desc()).limit(1).label("browser_id"),
        false().label("owns_browser"),
    ).where(Exploration.source == "explorer", Exploration.status.in_(WALKING))
