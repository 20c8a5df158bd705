"""What a model is told of evaluations: the API's shapes, less what only a page needs."""

from datetime import datetime
from typing import Any, Literal

from pydantic import Field

from pilothouse.evaluations.run_schemas import Delta, EvaluationRunSummary, Passes, RunStatus
from pilothouse.evaluations.schemas import EvaluatedAgent, Standing
from pilothouse.mcp.operations.bounding import cut_items
from pilothouse.mcp.operations.operation import Answer, Call
from pilothouse.runs.sandboxed.choosing import UsedSandbox
from pilothouse.scoring.report import FixItem, ModelSummary, Verdict
from pilothouse.scoring.results import CostBasis, Fault, JudgeAdvice, Status, ToolCall
from pilothouse.scoring.scenarios import Criterion, JudgeKind

# In a run's selection and in a fix item, so that the results have room.
NAMED_KEYS = 20


class Version(Answer):
    number: int
    release_digest: str | None


class RunBrief(Answer):
    id: str
    number: int
    status: RunStatus
    passed: int
    landed_results: int
    expected_results: int
    pass_rate: float | None = Field(description="In percent")
    avg_score: float | None
    version_state: Literal["current", "earlier", "unrecorded"] = Field(
        description="Whether it scored the agent as it is now"
    )
    created_at: datetime


class RunRow(RunBrief):
    evaluation_id: str
    selection: dict[str, Any]
    sandbox: UsedSandbox | None
    scenario_count: int
    per_model: dict[str, Passes]
    delta: Delta | None
    agent_version: Version | None
    error_message: str | None
    error_code: str | None
    completed_at: datetime | None
    url: str


class EvaluationBrief(Answer):
    id: str
    name: str
    kind: Literal["scenario", "sampling"]
    agent: EvaluatedAgent
    scenario_count: int
    run_count: int
    standing: Standing
    latest_run: RunBrief | None


class EvaluationSettings(EvaluationBrief):
    judge_kind: JudgeKind
    judge_model: str | None
    criteria: list[Criterion]
    threshold: float | None
    sample_size: int
    compare_models: list[str]
    trials: int
    live_tools: list[str]
    stubbed_tools: list[str]
    groups: list[str]
    url: str


class RunTerms(Answer):
    criteria: list[Criterion]
    threshold: float
    judge_kind: JudgeKind
    judge: str | None
    trials: int


class Usage(Answer):
    input_tokens: int
    output_tokens: int
    agent_cost: float | None
    judge_cost: float | None
    total: float | None = Field(description="In dollars")
    cost_basis: CostBasis | None


class Reason(Answer):
    reason: str | None
    problem: str | None


class Finding(Answer):
    summary: str
    evidence: dict[str, Any]
    judge: JudgeAdvice | None


class Review(Answer):
    """A person's verdict, which the status follows."""

    passed: bool
    comment: str | None


class ScoredResult(Answer):
    id: str
    scenario_key: str
    group: str | None
    prompt: str | None
    label: str = Field(description="The model, as the run names it")
    provider: str
    model: str
    trial: int
    status: Status
    score: float | None
    scores: dict[str, float | None]
    grades: dict[str, Reason]
    answer: str | None
    tool_calls: list[ToolCall]
    error: str | None
    fault: Fault | None
    diagnosis: Finding | None
    recommendation: str | None
    overruling: Review | None
    duration_ms: float | None
    cost: float | None
    trace_id: str | None


class RunInFull(RunRow):
    terms: RunTerms
    scores: dict[str, Any] = Field(description="By criterion")
    models: dict[str, ModelSummary]
    verdict: Verdict | None
    usage: Usage
    fix_items: list[FixItem]
    matching_results: int
    results: list[ScoredResult]


def evaluation_url(call: Call, evaluation_id: str) -> str:
    return f"{call.base_url}/evaluations/{evaluation_id}"


def run_row(call: Call, run: EvaluationRunSummary) -> RunRow:
    selection = {
        name: cut_items(value, NAMED_KEYS) if isinstance(value, list) else value
        for name, value in run.selection.items()
    }
    return RunRow(**dict(run) | {"selection": selection}, url=f"{evaluation_url(call, run.evaluation_id)}?run={run.id}")
