from functools import partial

from pilothouse.projects.explorer.browsers import RELEASE_JOB, release_later
from pilothouse.projects.feature import Projects


def register_explorer(projects: Projects) -> None:
    projects.platform.jobs.register(RELEASE_JOB, partial(release_later, projects))
