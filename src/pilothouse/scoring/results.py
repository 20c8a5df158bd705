"""What a replay did, and what is said of it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, Literal

from pilothouse.scoring.scenarios import Shape
from pilothouse.scoring.statistics import total

PASS_MARK = 0.7

# In the order in which they are looked for.
Fault = Literal[
    "run_error",
    "tool_error",
    "missing_capability",
    "expected_tool_not_called",
    "ungrounded_answer",
    "forbidden_content",
    "missing_content",
    "low_quality",
]
# `unscored` has no fault: the judge failed, and nothing else was wrong.
Status = Literal["passed", "failed", "errored", "unscored"]
CostSource = Literal["reported", "estimated", "no_usage", "unpriced"]
CostBasis = Literal["reported", "estimated", "mixed"]


class Candidate(Shape):
    """A model under test. Its label is its name as typed."""

    label: str
    provider: str
    model: str


# Stands for the model of a target that is told none.
OWN_MODEL = Candidate(label="default", provider="custom", model="default")


class ToolCall(Shape):
    name: str
    arguments: Any = None
    error: bool = False
    detail: str | None = None


class Metered(Shape):
    """Calls to a model, added up. The input includes both cached parts."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    cost: float | None = None
    model: str | None = None

    @property
    def has_tokens(self) -> bool:
        return bool(self.input_tokens or self.output_tokens)


COUNTS = ("calls", "input_tokens", "output_tokens", "cached_tokens", "cache_write_tokens")


def _added(parts: Sequence[Metered]) -> dict[str, Any]:
    counts = {name: sum(getattr(part, name) for part in parts) for name in COUNTS}
    return counts | {"cost": total(part.cost for part in parts)}


class ModelUsage(Metered):
    """One model's part in a replay, from which its cost is worked out again when that model's price changes."""

    provider: str | None = None


def usage_by_model(parts: Iterable[ModelUsage]) -> tuple[ModelUsage, ...]:
    """A part that has no cost, or no tokens, is priced in another way, and so is kept apart."""
    alike = defaultdict(list)
    for part in parts:
        if part.has_tokens or part.cost:
            alike[part.provider, part.model, part.cost is None, part.has_tokens].append(part)
    return tuple(same[0].model_copy(update=_added(same)) if same[1:] else same[0] for same in alike.values())


class Replay(Shape):
    answer: str = ""
    error: str | None = None
    tool_calls: list[ToolCall] = []
    # None when it is not known which tools the agent had.
    tools_available: list[str] | None = None
    duration_ms: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    usage: tuple[ModelUsage, ...] = ()
    trace_id: str | None = None
    metadata: dict[str, Any] = {}


class SuggestedTool(Shape):
    name: str
    description: str = ""


class JudgeAdvice(Shape):
    recommendation: str | None = None
    suggested_tool: SuggestedTool | None = None
    instruction_change: str | None = None


class Diagnosis(Shape):
    fault: Fault
    summary: str
    recommendation: str
    evidence: dict[str, Any] = {}
    judge: JudgeAdvice | None = None


class JudgeUsage(Metered):
    def plus(self, other: "JudgeUsage | None") -> "JudgeUsage":
        return total_usage([self, other]) or JudgeUsage()


def total_usage(usages: Iterable[JudgeUsage | None]) -> JudgeUsage | None:
    """None when the judge was never called."""
    used = [usage for usage in usages if usage and (usage.calls or usage.cost or usage.input_tokens)]
    if not used:
        return None
    return JudgeUsage(**_added(used), model=min((usage.model for usage in used if usage.model), default=None))


class Grade(Shape):
    """The judge on one criterion. One with no score says why, and keeps the reply."""

    score: float | None = None
    reason: str | None = None
    problem: str | None = None
    reply: str | None = None


class CostRate(Shape):
    """Dollars for a million tokens."""

    input: float
    output: float
    source: str


class Result(Shape):
    scenario_key: str
    group: str | None = None
    prompt: str | None = None
    label: str
    provider: str
    model: str
    trial: int = 1
    status: Status
    score: float | None = None
    scores: dict[str, float | None] = {}
    grades: dict[str, Grade] = {}
    answer: str | None = None
    tool_calls: list[ToolCall] = []
    duration_ms: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    cost_source: CostSource | None = None
    cost_rate: CostRate | None = None
    # With the agents that it called, which its cost includes and its tokens do not.
    usage: tuple[ModelUsage, ...] = ()
    error: str | None = None
    fault: Fault | None = None
    recommendation: str | None = None
    diagnosis: Diagnosis | None = None
    judge_usage: JudgeUsage | None = None
    trace_id: str | None = None
    metadata: dict[str, Any] = {}

    @property
    def spent(self) -> float:
        """On its replay and its judge."""
        return (self.cost or 0) + ((self.judge_usage and self.judge_usage.cost) or 0)
