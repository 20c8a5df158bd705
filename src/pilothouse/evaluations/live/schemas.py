from datetime import datetime
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field

from pilothouse.core.text import Text
from pilothouse.evaluations.schemas import EvaluatedAgent, JudgeModel, Name
from pilothouse.scoring.scenarios import Criterion, Shape

RuleCriteria = Annotated[list[Criterion], Field(max_length=20)]
SampleRate = Annotated[float, Field(gt=0, le=1, description="The share of traces that is scored")]
DailyCap = Annotated[float, Field(gt=0, le=100_000, description="Dollars that the judge may cost in a day, in UTC")]
QuietSeconds = Annotated[int, Field(ge=0, le=3600, description="How long after its last span a trace is scored")]
Range = Literal["1h", "24h", "7d", "30d"]


class NewRule(Shape):
    agent_id: Text
    name: Name
    criteria: RuleCriteria = Field([], description="None gives the default ones")
    judge_model: JudgeModel = None
    sample_rate: SampleRate = 0.1
    daily_cap: DailyCap = 1.0
    quiet_seconds: QuietSeconds = 30
    look_back_hours: Annotated[int, Field(ge=0, le=168, description="Also samples the traces of these past hours")] = 0


class NewRuleBody(Shape):
    rule: NewRule


class RuleChanges(Shape):
    """Only the fields that are sent change."""

    name: Name | None = None
    criteria: RuleCriteria | None = None
    judge_model: JudgeModel = None
    sample_rate: SampleRate | None = None
    daily_cap: DailyCap | None = None
    quiet_seconds: QuietSeconds | None = None
    paused: bool | None = None


class RuleChangesBody(Shape):
    rule: RuleChanges


class DaySpend(Shape):
    spent: float = 0
    held: float = Field(0, description="Set aside for calls that are under way, or were when a process died")
    calls: int = 0
    refused: int = Field(0, description="Calls that the cap had no room for")
    capped: bool = Field(False, description="The cap has refused a call, and has not been raised since")


class RuleRow(Shape):
    id: str
    name: str
    agent_id: str
    agent: EvaluatedAgent
    criteria: list[Criterion]
    judge_model: str | None
    sample_rate: float
    daily_cap: float
    quiet_seconds: int
    paused: bool
    problem: str | None
    today: DaySpend
    waiting: int = Field(description="Traces in the sample that have yet to be scored")
    created_at: datetime


class RuleList(Shape):
    rules: list[RuleRow]


class RuleReply(Shape):
    rule: RuleRow


class LiveScoresQuery(Shape):
    range: Range = "24h"
    bucket: AwareDatetime | None = Field(None, description="Narrows `lowest` to the bucket that begins then")
    answered: bool = Field(False, description="Leaves failed runs out of `lowest`")


class LiveFigures(Shape):
    score: float | None
    scored: int
    passed: int
    unscored: int
    series: list[float | None] = Field(description="The mean score of the traces that began in each bucket")


class LowTrace(Shape):
    trace_id: str
    timestamp: datetime
    score: float
    scores: dict[str, float | None]
    reason: str | None = Field(description="The judge's, for its lowest score")
    error: str | None
    input_preview: str | None
    output_preview: str | None


class LiveScores(Shape):
    times: list[datetime]
    bucket_seconds: int
    overall: LiveFigures
    criteria: dict[str, LiveFigures]
    skipped: int = Field(description="Traces with nothing to score, such as those recorded without their messages")
    lowest: list[LowTrace] = Field(description="Of the traces that did not score full marks")
