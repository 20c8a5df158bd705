"""What a project's boot sets off as it fails or succeeds."""

from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any

from pilothouse.core.database import now
from pilothouse.core.errors import Conflict, Forbidden, Invalid, NotFound, QuotaExceeded
from pilothouse.projects.feature import Projects
from pilothouse.projects.models import Project
from pilothouse.projects.records import current_sandbox, load_project
from pilothouse.projects.setup.answers import check_answer, keep_answer
from pilothouse.projects.setup.records import (
    LOOK_AGAIN_JOB,
    MOST_AUTOMATIC_RUNS,
    agent_key,
    changing_setup,
    failure_of,
    setup_of,
)
from pilothouse.projects.setup.starting import TOOLSET, begin_setup, last_run
from pilothouse.projects.setup.tools import setup_tools
from pilothouse.runs.ending import stop_run
from pilothouse.runs.owned import delete_owned_agent
from pilothouse.sandboxes.models import Sandbox

LOOK_AGAIN_AFTER = timedelta(seconds=1)
GAVE_UP = f"The setup assistant has tried {MOST_AUTOMATIC_RUNS} times in a row. Now it runs only when asked."


def register_setup(projects: Projects) -> None:
    platform, runs = projects.platform, projects.runs
    runs.owned_toolsets[TOOLSET] = partial(setup_tools, projects)
    runs.before_secret_answer.append(partial(check_answer, platform))
    runs.on_secret_answer.append(partial(keep_answer, platform))
    projects.on_settled.append(partial(_on_settled, projects))
    projects.on_delete.append(lambda session, project: delete_owned_agent(platform, session, agent_key(project.id)))
    platform.jobs.register(LOOK_AGAIN_JOB, partial(_look_again, projects))


def _on_settled(projects: Projects, project: Project, sandbox: Sandbox) -> None:
    with suppress(NotFound):
        if sandbox.status == "ready":
            _after_success(projects, project)
        else:
            _after_failure(projects, project)


def _look_again(projects: Projects, tenant_id: str, job: dict[str, Any]) -> None:
    with suppress(NotFound):
        _after_failure(projects, load_project(projects.platform, tenant_id, job["project_id"]))


def _after_success(projects: Projects, project: Project) -> None:
    with changing_setup(projects.platform, project.tenant_id, project.id) as (_, _, setup):
        setup.automatic_runs, setup.skipped_because = 0, None
    if (run := last_run(projects, project)) and run.status == "awaiting_input":
        stop_run(projects.runs, run.tenant_id, run.id, "cancelled", "The app booted without an answer.", "booted")


def _after_failure(projects: Projects, project: Project) -> None:
    platform, tenant_id = projects.platform, project.tenant_id
    failure, run = failure_of(current_sandbox(platform, project)), last_run(projects, project)
    with platform.database.read(tenant_id) as session:
        setup = setup_of(session, project.id)
    if failure in (None, setup.failure) or not setup.auto or (run and run.status == "awaiting_input"):
        return
    if run:  # Its own retry has failed before it has had its last word.
        with platform.database.write(tenant_id) as session:
            platform.jobs.enqueue_at(session, now() + LOOK_AGAIN_AFTER, LOOK_AGAIN_JOB, project_id=project.id)
    elif reason := GAVE_UP if setup.automatic_runs >= MOST_AUTOMATIC_RUNS else _try_to_begin(projects, project):
        with changing_setup(platform, tenant_id, project.id) as (_, _, setup):
            setup.skipped_because = reason


def _try_to_begin(projects: Projects, project: Project) -> str | None:
    """Why it could not. It may boot, as whoever asked for the boot that failed could."""
    try:
        with suppress(Conflict):
            begin_setup(projects, project, may_boot=True, is_automatic=True)
    except (Forbidden, Invalid, QuotaExceeded) as refusal:
        return refusal.message
    return None
