"""What is asked of an agent, and what is expected of it."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

MOST_SCENARIOS = 2000
LONGEST_KEY = 200
LARGEST_TEXT = 65_535


class ScoringError(ValueError):
    """A suite, a criterion or an option cannot be used. The message names the cause, and the line if there is one."""


class Shape(BaseModel):
    model_config = ConfigDict(json_schema_serialization_defaults_required=True)


class Expectations(Shape):
    # A passing answer calls at least one of these.
    tools: list[str] = []
    contains: list[str] = []
    not_contains: list[str] = []


class Turn(Shape):
    role: Literal["user", "assistant"]
    content: str


class Stub(Shape):
    """What a tool gives in a replay, in place of running. A call takes the stub with the most matching arguments."""

    tool: str
    arguments: dict[str, Any] = {}
    result: Any = None
    error: str | None = None
    # Used only for a tool that may not run, and only if all its arguments match. So a fix to either can show.
    fallback: bool = False


class Scenario(Shape):
    key: str
    prompt: str
    group: str | None = None
    expectations: Expectations = Expectations()
    # The judge's rubric.
    notes: str | None = None
    # Earlier turns, given to the agent as they stand.
    history: list[Turn] = []
    # Further messages, each sent after an answer. The last answer is scored, with the tool calls of every turn.
    follow_ups: list[str] = []
    # For the agent's questions, in order.
    answers: list[str] = []
    # By tool: whether its calls are approved or declined. A replay that needs any other approval ends there.
    approvals: dict[str, bool] = {}
    stubs: list[Stub] = []
    tags: list[str] = []
    params: dict[str, Any] = {}
    production_only: bool = False
    # Keys of the document that mean nothing here.
    metadata: dict[str, Any] = {}


CriterionType = Literal[
    "response_present",
    "min_length",
    "max_latency_ms",
    "token_budget",
    "contains",
    "not_contains",
    "llm_judge",
    "trace_error_rate",
    "trace_latency",
]
JudgeKind = Literal["rules", "llm", "judge_defined"]


class Criterion(Shape):
    type: CriterionType
    # The type, unless one is given.
    key: str = ""
    config: dict[str, Any] = {}

    def model_post_init(self, _: Any) -> None:
        self.key = self.key or self.type


class Group(Shape):
    key: str
    name: str | None = None
    description: str | None = None
    min_pass_rate: float | None = None
    # When false it is reported, and never fails the gate.
    gated: bool = True
    metadata: dict[str, Any] = {}


class Suite(Shape):
    name: str
    description: str | None = None
    scenarios: list[Scenario]
    groups: list[Group] = []
    # None leaves the defaults.
    criteria: list[Criterion] | None = None
    judge_kind: JudgeKind = "rules"
    judge_model: str | None = None
    threshold: float | None = None
    min_pass_rate: float | None = None
    metadata: dict[str, Any] = {}
