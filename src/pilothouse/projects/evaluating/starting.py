"""Runs an evaluation against a project's sandbox, which is booted first if it must be."""

from datetime import timedelta
from typing import Any

from pilothouse.access.caller import Caller
from pilothouse.core.database import now
from pilothouse.core.errors import Conflict
from pilothouse.evaluations.models import EvaluationRun
from pilothouse.evaluations.run_schemas import Estimate, Selection
from pilothouse.evaluations.running.starting import estimate_run, plan_checked_run, start_evaluation_run
from pilothouse.projects.booting import boot_project
from pilothouse.projects.evaluating.evaluation import adopt_model, ensure_evaluation
from pilothouse.projects.evaluating.schemas import ProjectRun
from pilothouse.projects.feature import Projects
from pilothouse.projects.models import Project
from pilothouse.projects.records import changing, current_sandbox, editable_project
from pilothouse.sandboxes.models import LIVE, Sandbox
from pilothouse.sandboxes.reading import checked_row
from pilothouse.sandboxes.starting import restart_app

# A sandbox with less time left would take no browser, or go in the middle of the run.
SHORTEST_LIFE = timedelta(minutes=1)


def open_evaluation(projects: Projects, caller: Caller, project_id: str) -> str:
    """The id of the project's evaluation, which is made if it has none, so that scenarios can be written by hand."""
    project = editable_project(projects.platform, caller, project_id)
    with changing(projects.platform, caller.tenant_id, project.id) as (session, project):
        evaluation = ensure_evaluation(session, project)
        projects.platform.events.publish(caller.tenant_id, "evaluation", evaluation.id, session=session)
    adopt_model(projects.platform, project)
    return evaluation.id


def estimate_project_run(projects: Projects, caller: Caller, project_id: str, asked: ProjectRun) -> Estimate:
    project, evaluation_id = _with_evaluation(projects, caller, project_id)
    selection = selection_for(projects, project, asked)
    return estimate_run(projects.evaluations, caller, evaluation_id, selection, boots=not asked.sandbox_id)


def run_project_evaluation(
    projects: Projects, caller: Caller, project_id: str, asked: ProjectRun, console_url: str | None = None
) -> EvaluationRun:
    """What can be checked is checked before the boot."""
    project, evaluation_id = _with_evaluation(projects, caller, project_id)
    selection, boots = selection_for(projects, project, asked), not asked.sandbox_id
    for problem in plan_checked_run(projects.evaluations, caller, evaluation_id, selection, boots=boots).problems:
        raise problem
    if boots:
        selection.sandbox_id = sandbox_for_run(projects, caller, project, asked.confirm, console_url).id
    return start_evaluation_run(
        projects.evaluations, caller, evaluation_id, selection, origin=origin_of(project), boots=boots
    )


def selection_for(projects: Projects, project: Project, asked: Selection) -> Selection:
    """It has no sandbox while the project has none that serves."""
    selection = Selection(**asked.model_dump(include=set(Selection.model_fields)))
    if not selection.sandbox_id:
        sandbox = current_sandbox(projects.platform, project)
        is_serving = sandbox and sandbox.is_ready and not checked_row(projects.sandboxes, sandbox).app_has_stopped
        selection.sandbox_id = project.sandbox_id if is_serving else None
        selection.browser = asked.browser is not False
    return selection


def sandbox_for_run(
    projects: Projects, caller: Caller, project: Project, confirm: bool, console_url: str | None
) -> Sandbox:
    """One that boots or serves already takes no permission to run commands."""
    sandbox = current_sandbox(projects.platform, project)
    is_live = sandbox is not None and sandbox.status in LIVE
    if sandbox is None or not is_live or sandbox.expires_at - now() < SHORTEST_LIFE:
        return boot_project(projects, caller, project.id, console_url=console_url, confirm=confirm, anew=is_live)
    if checked_row(projects.sandboxes, sandbox).app_has_stopped:
        return restart_app(projects.sandboxes, caller, sandbox.id)
    return sandbox


def origin_of(project: Project) -> dict[str, Any]:
    return {"project": {"id": project.id, "name": project.name}}


def _with_evaluation(projects: Projects, caller: Caller, project_id: str) -> tuple[Project, str]:
    project = editable_project(projects.platform, caller, project_id)
    if project.evaluation_id is None:
        message = "This project has no scenarios yet. Accept some from an exploration, or write your own."
        raise Conflict(message, code="no_evaluation")
    adopt_model(projects.platform, project)
    return project, project.evaluation_id
