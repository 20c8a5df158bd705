from functools import partial

from pilothouse.projects.explorer.agent import agent_key
from pilothouse.projects.explorer.browsers import RELEASE_JOB, release_later
from pilothouse.projects.explorer.tending import WALK_JOB, tend_walk
from pilothouse.projects.explorer.tools import TOOLSET, explorer_tools
from pilothouse.projects.feature import Projects
from pilothouse.runs.owned import delete_owned_agent


def register_explorer(projects: Projects) -> None:
    platform = projects.platform
    platform.jobs.register(WALK_JOB, partial(tend_walk, projects), is_long=True)
    platform.jobs.register(RELEASE_JOB, partial(release_later, projects))
    projects.runs.owned_toolsets[TOOLSET] = partial(explorer_tools, projects)
    projects.on_delete.append(lambda session, project: delete_owned_agent(platform, session, agent_key(project)))
