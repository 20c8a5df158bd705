"""What a whole run says, and what two runs say of each other."""

from collections.abc import Sequence
from typing import Any, Literal

from pilothouse.scoring.results import Fault, JudgeUsage, Result, Status, SuggestedTool
from pilothouse.scoring.scenarios import Criterion, Scenario, Shape

# In a report that the collector takes.
MOST_PUBLISHED_RESULTS = 1000


class ModelSummary(Shape):
    provider: str
    model: str
    scenarios: int = 0
    # `passed`, `errored` and `unscored` count results, and there is one for each trial of each scenario.
    results: int = 0
    passed: int = 0
    errored: int = 0
    unscored: int = 0
    flaky: int = 0
    # In percent, as is its 95% interval.
    pass_rate: float = 0
    interval: tuple[float, float] | None = None
    avg_score: float | None = None
    avg_task_completion: float | None = None
    avg_duration_ms: float | None = None
    p50_ms: float | None = None
    p95_ms: float | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None
    faults: dict[str, int] = {}
    priced: int = 0
    reported: int = 0
    estimated: int = 0
    judge_cost: float | None = None
    judge_calls: int = 0


class Recommendation(Shape):
    fault: Fault
    count: int
    scenario_keys: list[str]
    models: list[str]
    recommendation: str
    suggested_tools: list[SuggestedTool] = []


class Verdict(Shape):
    winner: str
    rationale: str = ""
    # The judge's model, or "pass rate".
    judge: str = "pass rate"


class Release(Shape):
    digest: str
    revision: str | None = None
    label: str | None = None


class Report(Shape):
    models: dict[str, ModelSummary]
    criteria: list[Criterion] = []
    recommendations: list[Recommendation] = []
    verdict: Verdict | None = None
    judge: str | None = None
    metadata: dict[str, Any] = {}
    results: list[Result]
    scenarios: list[Scenario] = []
    judge_usage: JudgeUsage | None = None
    release: Release | None = None

    # The formats import this module, and a program that writes none should not wait for them to load.

    def to_json(self) -> str:
        from pilothouse.scoring.formats.json import to_json

        return to_json(self)

    def to_markdown(self, comparison: "Comparison | None" = None) -> str:
        from pilothouse.scoring.formats.markdown import to_markdown

        return to_markdown(self, comparison)

    def to_junit(self) -> str:
        from pilothouse.scoring.formats.junit import to_junit

        return to_junit(self)

    def to_html(self, theme: str | None = None, fixes: "Sequence[FixItem] | None" = None) -> str:
        from pilothouse.scoring.formats.html import to_html

        return to_html(self, theme, fixes)


class FixTool(Shape):
    name: str
    note: str | None = None
    server: str | None = None


class FixServer(Shape):
    key: str
    name: str
    status: Literal["enabled", "available", "unknown"]


class FixAction(Shape):
    label: str
    hint: str | None = None
    # A page of the console, from its mount.
    path: str


class FixItem(Shape):
    kind: Literal["fault", "instruction"]
    fault: Fault | None = None
    count: int
    scenario_keys: list[str]
    models: list[str]
    recommendation: str
    quote: str | None = None
    tools_label: str | None = None
    tools: list[FixTool] = []
    server: FixServer | None = None
    note: str | None = None
    action: FixAction | None = None


class Tally(Shape):
    """The trials of one scenario on one model."""

    status: Status
    passed: int
    trials: int
    fault: Fault | None = None
    score: float | None = None
    # Some trials passed, and some failed.
    flaky: bool = False


class Change(Shape):
    scenario_key: str
    label: str
    before: Tally | None = None
    after: Tally | None = None


class PairedTest(Shape):
    """Over the scenarios that both runs have. Rates are in percent."""

    pairs: int
    before: float
    after: float
    p_value: float
    conclusion: Literal["better", "worse", "no_clear_change"]
    summary: str


class Comparison(Shape):
    fixed: list[Change] = []
    regressed: list[Change] = []
    still_failing: list[Change] = []
    added: list[Change] = []
    removed: list[Change] = []
    # The judge gave no score on one side, so nothing can be said of these.
    unscored: list[Change] = []
    still_passing: int = 0
    # By model.
    tests: dict[str, PairedTest] = {}
