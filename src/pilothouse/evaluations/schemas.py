"""Evaluations and their scenarios, as the API has them."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StringConstraints

from pilothouse.core.text import Text
from pilothouse.evaluations.run_schemas import EvaluationRunSummary, MaxCost, ModelNames, Passes, ToolNames, Trials
from pilothouse.scoring.scenarios import LONGEST_KEY, Criterion, Expectations, JudgeKind, Scenario, Shape, Stub, Turn

Name = Annotated[Text, StringConstraints(strip_whitespace=True, min_length=1, max_length=LONGEST_KEY)]
JudgeModel = Annotated[Name | None, BeforeValidator(lambda name: name or None)]
SampleSize = Annotated[int, Field(ge=1, le=100)]
Threshold = Annotated[float, Field(ge=0, le=1)]
Criteria = Annotated[list[Criterion], Field(max_length=50)]
Standing = Literal["current", "unrecorded", "stale", "archived", "none"]


class ScenarioInput(Shape):
    """Text in any suite format, or a list of prompts and objects."""

    scenarios_text: str | None = None
    scenarios: list[str | dict[str, Any]] | None = None
    include_production_only: bool = False


class NewEvaluation(ScenarioInput):
    agent_id: Text
    name: Name
    judge_kind: JudgeKind = "rules"
    judge_model: JudgeModel = None
    sample_size: SampleSize = 20
    criteria: Criteria = []
    threshold: Threshold | None = None
    compare_models: ModelNames = []
    trials: Trials = 1
    live_tools: ToolNames = []
    stubbed_tools: ToolNames = []
    max_cost: MaxCost | None = None
    run: bool = True


class NewEvaluationBody(Shape):
    evaluation: NewEvaluation


class EvaluationChanges(Shape):
    """Only the fields that are sent change."""

    archived: bool | None = None
    name: Name | None = None
    judge_kind: JudgeKind | None = None
    judge_model: JudgeModel = None
    sample_size: SampleSize | None = None
    criteria: Criteria | None = None
    threshold: Threshold | None = None
    compare_models: ModelNames | None = None
    trials: Trials | None = None
    live_tools: ToolNames | None = None
    stubbed_tools: ToolNames | None = None
    max_cost: MaxCost | None = None


class EvaluationChangesBody(Shape):
    evaluation: EvaluationChanges


class EvaluatedAgent(Shape):
    id: str
    name: str
    slug: str
    status: str


class Agreement(Shape):
    """Of the judged results that a person has reviewed."""

    reviewed: int
    agreed: int


class EvaluationOutline(Shape):
    """What it evaluates and how, which is known before it is saved."""

    name: str
    kind: Literal["scenario", "sampling"]
    agent_id: str
    agent: EvaluatedAgent
    judge_kind: JudgeKind
    judge_model: str | None
    criteria: list[Criterion]
    threshold: float | None
    sample_size: int
    compare_models: list[str]
    trials: int
    live_tools: list[str]
    stubbed_tools: list[str]
    max_cost: float | None


class EvaluationRow(EvaluationOutline):
    id: str
    config: dict[str, Any]
    scenario_count: int
    run_count: int
    standing: Standing
    headline_run_id: str | None
    # Of the headline run, by model.
    per_model: dict[str, Passes]
    latest_run: EvaluationRunSummary | None
    # Null unless a newer run is unfinished or failed.
    headline_run: EvaluationRunSummary | None
    archived_at: datetime | None
    created_at: datetime
    updated_at: datetime


class EvaluationDetail(EvaluationRow):
    runs: list[EvaluationRunSummary]
    groups: list[str]
    agreement: Agreement


class EvaluationReply(Shape):
    evaluation: EvaluationDetail
    # The run that making it started.
    run: EvaluationRunSummary | None = None


class EvaluationQuery(Shape):
    agent_id: Text | None = None
    name: Text | None = None
    archived: bool = False
    offset: Annotated[int, Field(ge=0, le=10**9)] = 0
    limit: Annotated[int, Field(ge=1, le=500)] = 50


class Pooled(Shape):
    """The headline runs of the evaluations that describe their agent as it is now."""

    evaluations: int
    passed: int
    total: int
    pass_rate: float | None
    avg_score: float | None
    cost: float | None
    estimated: bool
    # How many of them ran on only some of their scenarios or models.
    partial: int
    stale: int
    archived: int


class EvaluationList(Shape):
    evaluations: list[EvaluationRow]
    total: int
    archived_count: int
    pooled: Pooled
    model_providers: list[str]
    judge_provider: str | None
    judge_provider_error: bool


class ScenarioRow(Scenario):
    id: str
    position: int
    enabled: bool


class ScenarioList(Shape):
    scenarios: list[ScenarioRow]
    # The suite as a document, for its editor. Saving it as it is changes nothing.
    text: str


class ScenarioReplacement(ScenarioInput):
    on_removed: Literal["destroy", "disable"] = "destroy"


class ScenarioMerge(ScenarioInput):
    key_prefix: Text | None = None


class Merged(Shape):
    added: list[str]
    updated: list[str]
    unchanged: list[str]
    scenario_count: int


class ScenarioChanges(Shape):
    """Only the fields that are sent change."""

    key: str | None = None
    prompt: str | None = None
    group: str | None = None
    notes: str | None = None
    enabled: bool | None = None
    expectations: Expectations | None = None
    history: list[Turn] | None = None
    follow_ups: list[str] | None = None
    answers: list[str] | None = None
    approvals: dict[str, bool] | None = None
    stubs: list[Stub] | None = None


class ScenarioChangesBody(Shape):
    scenario: ScenarioChanges


class ScenarioReply(Shape):
    scenario: ScenarioRow
