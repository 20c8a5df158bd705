"""What a console holds of projects."""

from collections.abc import Callable
from typing import Annotated

from fastapi import Depends, Request
from sqlalchemy.orm import Session

from pilothouse.evaluations.feature import Evaluations
from pilothouse.projects.models import Project
from pilothouse.projects.picking.commits import Commits
from pilothouse.sandboxes.models import Sandbox


class Projects:
    """One for each process."""

    def __init__(self, evaluations: Evaluations) -> None:
        self.platform, self.evaluations = evaluations.platform, evaluations
        self.runs, self.sandboxes = evaluations.runs, evaluations.runs.sandboxes
        self.commits = Commits(self.platform)
        # In the transaction that gives a project a new sandbox.
        self.on_new_sandbox: list[Callable[[Session, Project], None]] = []
        # From a job, when its current sandbox is ready, has failed or has stopped. Each may be called twice.
        self.on_settled: list[Callable[[Project, Sandbox], None]] = []
        # In the transaction that deletes it.
        self.on_delete: list[Callable[[Session, Project], None]] = []


async def _projects_of(request: Request) -> Projects:
    projects: Projects = request.app.state.projects
    return projects


ProjectsDep = Annotated[Projects, Depends(_projects_of)]
