"""The runs of an evaluation, as the API has them."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StringConstraints

from pilothouse.core.text import Text
from pilothouse.evaluations.of_projects import RunProject
from pilothouse.evaluations.terms import Terms
from pilothouse.runs.sandboxed.choosing import UsedSandbox
from pilothouse.scoring.report import Comparison, FixItem, ModelSummary, Recommendation, Verdict
from pilothouse.scoring.results import CostBasis, CostRate, Fault, Result, Status
from pilothouse.scoring.scenarios import MOST_SCENARIOS, Scenario, Shape


def _split(names: Any) -> Any:
    return [name for name in names.split(",") if name.strip()] if isinstance(names, str) else names


_Name = Annotated[Text, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
ModelNames = Annotated[list[_Name], Field(max_length=50), BeforeValidator(_split)]
ToolNames = Annotated[list[_Name], Field(max_length=500), BeforeValidator(_split)]
Keys = Annotated[list[_Name], Field(max_length=MOST_SCENARIOS), BeforeValidator(_split)]
Trials = Annotated[int, Field(ge=1, le=50)]
MaxCost = Annotated[float, Field(gt=0, le=100_000)]
RunStatus = Literal["pending", "running", "complete", "failed", "cancelled"]


class Selection(Shape):
    """What to run. What it leaves out is the evaluation's own."""

    group: Text | None = None
    keys: Keys = []
    scenario_ids: Keys = []
    models: ModelNames = []
    trials: Trials | None = None
    live_tools: ToolNames | None = None
    stubbed_tools: ToolNames | None = None
    max_cost: MaxCost | None = None
    # Replays at once for each provider. The console's own limit holds too.
    concurrency: Annotated[int, Field(ge=1, le=500)] | None = None
    # A ready sandbox, whose tools or whose own agent the replays use.
    sandbox_id: Annotated[Text, StringConstraints(strip_whitespace=True, max_length=200)] | None = None
    # True starts the browser of a project's sandbox, and False goes without. Otherwise one that runs is used.
    browser: bool | None = None


class ToolInReplay(Shape):
    name: str
    # `blocked` changes something, and is neither stubbed nor live, so the run cannot start.
    handling: Literal["read_only", "live", "sandbox", "stubbed", "blocked"]
    server: str | None = None
    # In how many of the scenarios it has a stub.
    stubbed_in: int = 0


class Estimate(Shape):
    """What a run would do, asked before it starts."""

    scenarios: int
    models: list[str]
    trials: int
    replays: int
    estimated_cost: float | None
    estimated_judge_cost: float | None
    # What the figures rest on, in a sentence.
    basis: str
    max_cost: float
    tools: list[ToolInReplay]
    # Set when the agent runs elsewhere: what its target does is out of the console's hands.
    target: str | None
    # Whether the replays would run the agent of the sandbox's own checkout.
    direct: bool
    # The project whose sandbox the replays would use.
    project: RunProject | None
    # The sandbox is not serving yet, so `tools` is not known.
    awaits_boot: bool
    # Why the run would be refused.
    problems: list[str]
    warnings: list[str]


class EstimateReply(Shape):
    estimate: Estimate


class Passes(Shape):
    passed: int
    total: int


class ScoredVersion(Shape):
    id: str
    number: int
    release_digest: str | None
    revision: str | None
    release: bool


class Delta(Shape):
    """Against the complete run before it. `passed` is null for a run over other scenarios or models."""

    against: int
    against_id: str
    passed: int | None
    partial: bool


class RunCosts(Shape):
    agent_cost: float | None
    judge_cost: float | None
    total: float | None
    cost_basis: CostBasis | None


class EvaluationRunSummary(Shape):
    id: str
    evaluation_id: str
    number: int
    status: RunStatus
    terms: Terms
    selection: dict[str, Any]
    sandbox: UsedSandbox | None
    is_own_sandbox: bool
    scenario_count: int
    expected_results: int
    landed_results: int
    passed: int
    pass_rate: float | None
    avg_score: float | None
    per_model: dict[str, Passes]
    delta: Delta | None
    agent_version: ScoredVersion | None
    version_state: Literal["current", "earlier", "unrecorded"]
    published: bool
    error_message: str | None
    error_code: str | None
    started_by: str | None
    created_at: datetime
    started_at: datetime | None
    completed_at: datetime | None


class Overruling(Shape):
    """A person's word on a result. It may agree with the judge."""

    passed: bool
    comment: str | None = None
    by: str | None = None
    at: datetime
    scored_status: Status
    # Whether the judge's grade had settled the result. Only those count towards agreement.
    judged: bool = False


class NewOverruling(Shape):
    # Null takes the person's word back.
    passed: bool | None
    comment: Annotated[Text, StringConstraints(max_length=2000)] | None = None


class ResultRow(Result):
    id: str
    reported_cost: float | None = None
    judge_estimated: bool = False
    overruling: Overruling | None = None


class ResultReply(Shape):
    result: ResultRow


class ScenarioCost(Shape):
    cost: float | None
    judge_cost: float | None
    total: float | None
    estimated: bool
    models: dict[str, float | None]


class Costs(Shape):
    scenarios: dict[str, ScenarioCost]
    run: RunCosts


class EvaluationRunDetail(EvaluationRunSummary):
    """An unfinished run has the figures of the results that have landed."""

    scores: dict[str, Any]
    models: dict[str, ModelSummary]
    # By model, where its cost is an estimate.
    rates: dict[str, CostRate]
    verdict: Verdict | None
    recommendations: list[Recommendation]
    fix_items: list[FixItem]
    costs: Costs
    results: list[ResultRow]
    # Before `offset` and `limit`.
    matching_results: int


class EvaluationRunQuery(Shape):
    # False leaves out `results` and the costs of each scenario.
    results: bool = True
    failed_only: bool = False
    scenario_key: Text | None = None
    offset: Annotated[int, Field(ge=0)] = 0
    limit: Annotated[int, Field(ge=1)] | None = None
    # Narrows the fix items and the results to one model.
    model: Text | None = None


class StartedRun(Shape):
    run: EvaluationRunSummary


class EvaluationRunReply(Shape):
    run: EvaluationRunDetail


class Cell(Shape):
    """All the landed trials of a scenario on a model. It has passed only if each of them has."""

    status: Status
    passed: int
    trials: int
    score: float | None
    fault: Fault | None
    tools: list[str]
    errored_tools: list[str]
    overruled: bool


class MatrixRow(Shape):
    key: str
    group: str | None
    # Its first 300 characters.
    prompt: str
    expected_tools: list[str]
    # Both null once the scenario has left the suite.
    scenario_id: str | None
    enabled: bool | None
    # In the order of the models. Null until a result lands.
    cells: list[Cell | None]
    cost: float | None
    judge_cost: float | None
    estimated: bool


class Matrix(Shape):
    models: list[str]
    rows: list[MatrixRow]


class DrillDown(Shape):
    scenario: Scenario
    results: list[ResultRow]


class FixPrompt(Shape):
    markdown: str


class RunComparison(Comparison):
    base: EvaluationRunSummary
    run: EvaluationRunSummary
