"""Finds projects, and runs their evaluations."""

from typing import Annotated

from pydantic import Field

from pilothouse.evaluations.schemas import Name
from pilothouse.mcp.operations.evaluation_arguments import RunChoices
from pilothouse.mcp.operations.evaluation_runs import row_of
from pilothouse.mcp.operations.evaluation_shapes import RunRow
from pilothouse.mcp.operations.operation import Answer, Arguments, Call, Operation
from pilothouse.mcp.operations.paging import page_of
from pilothouse.mcp.operations.parts import Offset
from pilothouse.mcp.operations.sandboxes import SandboxBrief
from pilothouse.projects.evaluating.schemas import ProjectRun
from pilothouse.projects.evaluating.starting import run_project_evaluation
from pilothouse.projects.reading import list_projects

Confirm = Annotated[bool, Field(description="That a person agreed to the project's first boot")]


class ListArguments(Arguments):
    offset: Offset = 0


class ProjectBrief(Answer):
    id: str
    name: str
    repository: str
    default_ref: str | None
    start_url: str
    agent_id: str | None
    synced_agent: str | None = Field(description="Null for the App assistant")
    evaluation_id: str | None
    sandbox: SandboxBrief | None


class Listed(Answer):
    projects: list[ProjectBrief]
    next_offset: int | None


def _list(call: Call, given: ListArguments) -> Listed:
    rows = [ProjectBrief.model_validate(row) for row in list_projects(call.projects, call.caller)]
    projects, next_offset = page_of(rows[given.offset :], given.offset, len(rows))
    return Listed(projects=projects, next_offset=next_offset)


class RunArguments(RunChoices):
    project_id: Name = Field(description="From projects_list")
    confirm: Confirm = False


class Started(Answer):
    run: RunRow


def _run(call: Call, given: RunArguments) -> Started:
    asked = ProjectRun(**given.model_dump(exclude={"project_id"}))
    run = run_project_evaluation(call.projects, call.caller, given.project_id, asked, call.base_url)
    return Started(run=row_of(call, run))


OPERATIONS = [
    Operation(
        name="projects_list",
        title="List projects",
        description="Lists the repositories that the console boots and evaluates an agent against, each with its "
        "sandbox and its evaluation. Other tools take an id as project_id.",
        arguments=ListArguments,
        answer=Listed,
        perform=_list,
        scopes=("runs:read", "evals:write"),
        read_only=True,
    ),
    Operation(
        name="projects_run_evaluation",
        title="Run a project's evaluation",
        description="Runs a project's evaluation against its sandbox and a browser. Booting a stopped sandbox needs "
        "run_commands. Call evaluation_runs_get next, with the run's evaluation_id and wait_seconds.",
        arguments=RunArguments,
        answer=Started,
        perform=_run,
        scopes=("evals:write",),
        read_only=False,
    ),
]
