"""A project's setup row, and its assistant's runs."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.orm import Session

from pilothouse.access.platform import Platform
from pilothouse.projects.models import Project
from pilothouse.projects.records import changing
from pilothouse.projects.setup.models import ProjectSetup
from pilothouse.runs.models import UNFINISHED, Run
from pilothouse.sandboxes.models import Sandbox

MOST_AUTOMATIC_RUNS = 3
# For a boot that failed while a run was unfinished.
LOOK_AGAIN_JOB = "projects.setup_after_failure"


def agent_key(project_id: str) -> str:
    return f"setup assistant of {project_id}"


def new_setup(project_id: str) -> ProjectSetup:
    return ProjectSetup(
        project_id=project_id,
        auto=True,
        automatic_runs=0,
        skipped_because=None,
        may_boot=False,
        has_retried=False,
        asked={},
    )


def setup_of(session: Session, project_id: str) -> ProjectSetup:
    return session.get(ProjectSetup, project_id) or new_setup(project_id)


@contextmanager
def changing_setup(
    platform: Platform, tenant_id: str, project_id: str
) -> Iterator[tuple[Session, Project, ProjectSetup]]:
    with changing(platform, tenant_id, project_id) as (session, project):
        session.add(setup := setup_of(session, project_id))
        yield session, project, setup


def unfinished_run(session: Session, setup: ProjectSetup) -> Run | None:
    run = session.get(Run, setup.run_id) if setup.run_id else None
    return run if run and run.status in UNFINISHED else None


def failure_of(sandbox: Sandbox | None) -> str | None:
    """Differs for each boot that fails, resumed ones too."""
    return f"{sandbox.id}:{sandbox.generation}" if sandbox and sandbox.status == "failed" else None
