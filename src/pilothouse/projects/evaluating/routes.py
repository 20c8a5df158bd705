from fastapi import APIRouter, Request

from pilothouse.access.authentication import CallerDep
from pilothouse.access.caller import Caller
from pilothouse.core.requests import base_url
from pilothouse.evaluations.run_schemas import EstimateReply
from pilothouse.evaluations.schemas import EvaluatedAgent
from pilothouse.evaluations.views import run_summary
from pilothouse.projects.evaluating import choosing, starting
from pilothouse.projects.evaluating.schemas import (
    ProjectEvaluationReply,
    ProjectRun,
    StartedProjectRun,
    SyncedAgents,
    TargetChange,
    TargetReply,
)
from pilothouse.projects.feature import Projects, ProjectsDep
from pilothouse.projects.reading import project_row
from pilothouse.projects.records import load_project
from pilothouse.projects.schemas import ProjectRow

router = APIRouter(prefix="/api/projects/{project_id}", tags=["Projects"])


@router.get("/synced_agents")
def list_synced_agents(project_id: str, projects: ProjectsDep, caller: CallerDep) -> SyncedAgents:
    """The agents that the checkout declares. It answers 409 until the sandbox serves."""
    return SyncedAgents(synced_agents=choosing.list_synced_agents(projects, caller, project_id))


@router.patch("/target")
def choose_project_target(
    project_id: str, change: TargetChange, projects: ProjectsDep, caller: CallerDep
) -> TargetReply:
    agent = choosing.choose_target(projects, caller, project_id, change.synced_agent)
    shown = EvaluatedAgent.model_validate(agent, from_attributes=True)
    return TargetReply(project=_row(projects, caller, project_id), agent=shown)


@router.post("/evaluation")
def open_project_evaluation(project_id: str, projects: ProjectsDep, caller: CallerDep) -> ProjectEvaluationReply:
    """Makes the project's evaluation, with no scenarios, if it has none."""
    evaluation_id = starting.open_evaluation(projects, caller, project_id)
    return ProjectEvaluationReply(project=_row(projects, caller, project_id), evaluation_id=evaluation_id)


@router.post("/estimate")
def estimate_project_evaluation(
    project_id: str, projects: ProjectsDep, caller: CallerDep, asked: ProjectRun | None = None
) -> EstimateReply:
    """It boots nothing."""
    return EstimateReply(estimate=starting.estimate_project_run(projects, caller, project_id, asked or ProjectRun()))


@router.post("/run_evaluation", status_code=202)
def run_project_evaluation(
    project_id: str, request: Request, projects: ProjectsDep, caller: CallerDep, asked: ProjectRun | None = None
) -> StartedProjectRun:
    """A sandbox that has stopped is booted first, and the run is pending until it serves."""
    console_url = base_url(request, projects.platform.settings.public_url)
    run = starting.run_project_evaluation(projects, caller, project_id, asked or ProjectRun(), console_url)
    with projects.platform.database.read(caller.tenant_id) as session:
        summary = run_summary(session, run)
    return StartedProjectRun(project=_row(projects, caller, project_id), run=summary)


def _row(projects: Projects, caller: Caller, project_id: str) -> ProjectRow:
    return project_row(projects, load_project(projects.platform, caller.tenant_id, project_id))
