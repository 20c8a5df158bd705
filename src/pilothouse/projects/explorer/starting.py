"""Starts a walk: its checks, its browser and its job."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.access.execution import require_execution_enabled
from pilothouse.core.errors import Conflict
from pilothouse.projects.explorations.models import WALKING, Exploration
from pilothouse.projects.explorations.records import announce
from pilothouse.projects.explorer.agent import explorer_model
from pilothouse.projects.explorer.browsers import ProjectBrowser, project_browser, release_browser, serving_sandbox
from pilothouse.projects.explorer.budget import Budget
from pilothouse.projects.explorer.tending import WALK_JOB
from pilothouse.projects.feature import Projects
from pilothouse.projects.records import find_project, permitted_project
from pilothouse.recordings.models import Recording


def start_walk(projects: Projects, caller: Caller, project_id: str, budget: Budget) -> Exploration:
    """It blocks until the sandbox has a browser."""
    platform = projects.platform
    project = permitted_project(platform, caller, project_id, "run_agents", scope="evals:write")
    require_execution_enabled(platform.settings)
    caller.check_quota("exploration")
    if project.agent_id is None:
        raise Conflict("The project has no agent to find questions for. Choose one first.", code="no_target")
    sandbox = serving_sandbox(platform, project)
    with platform.database.read(caller.tenant_id) as session:
        _require_no_walk(session, project.id)
    explorer_model(platform, project)
    found = project_browser(projects, caller, project, sandbox, capabilities=["testing"])
    try:
        exploration = _queue(projects, caller, project.id, found, budget)
    except Exception:
        if found.was_started:
            release_browser(projects, caller.tenant_id, found.browser.id)
        raise
    caller.record_usage("exploration")
    return exploration


def _queue(projects: Projects, caller: Caller, project_id: str, found: ProjectBrowser, budget: Budget) -> Exploration:
    platform, browser = projects.platform, found.browser
    with platform.database.write(caller.tenant_id) as session:
        find_project(session, project_id, lock=True)
        _require_no_walk(session, project_id)
        exploration = Exploration(
            project_id=project_id,
            source="explorer",
            budget=budget.model_dump(),
            usage={"minutes": 0, "steps": 0, "cost": None},
            sandbox_id=browser.sandbox_id,
            recording_id=browser.id if session.get(Recording, browser.id) else None,
            actor_id=caller.actor_id,
            actor_name=caller.label,
        )
        session.add(exploration)
        announce(platform, session, exploration)
        job = {"exploration_id": exploration.id, "browser_id": browser.id, "owns_browser": found.was_started}
        platform.jobs.enqueue(session, WALK_JOB, **job)
    return exploration


def _require_no_walk(session: Session, project_id: str) -> None:
    walking = select(Exploration.id).where(Exploration.project_id == project_id, Exploration.status.in_(WALKING))
    if session.scalar(walking.limit(1)):
        raise Conflict("The explorer is walking this app already. Wait for it, or stop it.", code="already_exploring")
