"""Submits candidate scenarios for a person to review."""

from pydantic import Field

from pilothouse.mcp.operations.operation import Answer, Arguments, Call, Operation
from pilothouse.projects.explorations.schemas import CandidateCounts, Status, Submission, Verdict
from pilothouse.projects.explorations.submitting import submit_candidates


class SubmitArguments(Arguments, Submission):
    pass


class Judged(Answer):
    id: int
    verdict: Verdict
    missing_tools: list[str]


class ExplorationBrief(Answer):
    id: str
    project_id: str | None
    evaluation_id: str | None
    status: Status
    counts: CandidateCounts


class Submitted(Answer):
    exploration: ExplorationBrief
    review_url: str = Field(description="Send the person here")
    candidates: list[Judged] = Field(description="In the order that you gave them")


def _submit(call: Call, given: SubmitArguments) -> Submitted:
    return Submitted.model_validate(submit_candidates(call.projects, call.caller, given, call.base_url))


OPERATIONS = [
    Operation(
        name="explorations_submit",
        title="Submit scenarios for review",
        description="Submits the questions that you found in an app, each with a rubric, for a person to accept. It "
        "writes nothing to the evaluation. Give one of project_id, evaluation_id and exploration_id. A verdict of "
        "needs_tool means that the agent lacks missing_tools, and unverified that its tools could not be read. "
        "Prompts and rubrics take 4,000 characters. Put no comma, semicolon or pipe in a pattern.",
        arguments=SubmitArguments,
        answer=Submitted,
        perform=_submit,
        scopes=("evals:write",),
        read_only=False,
    )
]
