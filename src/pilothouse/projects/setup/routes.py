from typing import Annotated

from fastapi import APIRouter, Query

from pilothouse.access.authentication import CallerDep
from pilothouse.access.caller import Caller
from pilothouse.projects.feature import Projects, ProjectsDep
from pilothouse.projects.records import read_project
from pilothouse.projects.setup import reading, starting
from pilothouse.projects.setup.schemas import SetupChange, SetupReply, SetupSummary, StartedSetup
from pilothouse.runs.schemas import InputRequestList, InputRequestQuery
from pilothouse.runs.views import run_summary

router = APIRouter(prefix="/api/projects/{project_id}", tags=["Projects"])


@router.get("/setup")
def get_project_setup(project_id: str, projects: ProjectsDep, caller: CallerDep) -> SetupReply:
    return SetupReply(setup=_summary(projects, caller, project_id))


@router.patch("/setup")
def change_project_setup(project_id: str, change: SetupChange, projects: ProjectsDep, caller: CallerDep) -> SetupReply:
    starting.set_auto(projects.platform, caller, project_id, auto=change.auto)
    return SetupReply(setup=_summary(projects, caller, project_id))


@router.post("/setup", status_code=202)
def start_project_setup(project_id: str, projects: ProjectsDep, caller: CallerDep) -> StartedSetup:
    """Starts a run of the setup assistant."""
    run = run_summary(starting.start_setup(projects, caller, project_id))
    return StartedSetup(run=run, setup=_summary(projects, caller, project_id))


@router.get("/input_requests")
def list_project_input_requests(
    project_id: str, query: Annotated[InputRequestQuery, Query()], projects: ProjectsDep, caller: CallerDep
) -> InputRequestList:
    """Those of its setup assistant, and of the agent that it evaluates."""
    return reading.list_requests(projects, caller, project_id, query)


def _summary(projects: Projects, caller: Caller, project_id: str) -> SetupSummary:
    project = read_project(projects.platform, caller, project_id)
    return reading.setup_summaries(projects.platform, [project])[project.id]
