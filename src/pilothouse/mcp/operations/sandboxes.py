"""Finds a sandbox to run against. Starting and stopping one are a person's."""

from datetime import datetime

from pydantic import Field

from pilothouse.evaluations.schemas import Name
from pilothouse.mcp.operations.operation import Answer, Arguments, Call, Operation
from pilothouse.mcp.operations.paging import Limit
from pilothouse.sandboxes.reading import list_sandboxes
from pilothouse.sandboxes.schemas import Status


class ListArguments(Arguments):
    status: Status | None = Field("ready", description="Null for all")
    limit: Limit = 20
    before: Name | None = Field(None, description="The next_before of the last page")


class SandboxBrief(Answer):
    id: str
    status: Status
    repository: str
    repository_ref: str | None
    branch: str | None
    commit: str | None
    lent_providers: list[str]
    error_message: str | None
    expires_at: datetime


class Listed(Answer):
    sandboxes: list[SandboxBrief]
    next_before: str | None


def _list(call: Call, given: ListArguments) -> Listed:
    return Listed.model_validate(list_sandboxes(call.evaluations.runs.sandboxes, call.caller, **dict(given)))


OPERATIONS = [
    Operation(
        name="sandboxes_list",
        title="List sandboxes",
        description="Lists the booted checkouts of a repository's branches, newest first. Pass a ready one's id as "
        "sandbox_id to evaluations_run, to test that branch.",
        arguments=ListArguments,
        answer=Listed,
        perform=_list,
        scopes=("runs:read",),
        read_only=True,
    )
]
