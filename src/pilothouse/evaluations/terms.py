from pilothouse.llm.prices import Rates
from pilothouse.scoring.results import PASS_MARK, Candidate
from pilothouse.scoring.scenarios import Criterion, JudgeKind, Shape


class Terms(Shape):
    """What a run is held to."""

    candidates: list[Candidate]
    criteria: list[Criterion]
    threshold: float = PASS_MARK
    judge_kind: JudgeKind = "rules"
    # The model that judges, as `provider/model`. None for rules.
    judge: str | None = None
    trials: int = 1
    live_tools: list[str] = []
    stubbed_tools: list[str] = []
    max_cost: float | None = None
    concurrency: int | None = None
    # Those of the agent's tools that change nothing, and all of them, as far as they were known before the run.
    harmless_tools: list[str] = []
    tools: list[str] | None = None
    # The checkout of the run's sandbox has its own agent of this slug, and the replays run that one.
    direct: bool = False
    # True needs the sandbox's browser, and False goes without. None takes it while one runs.
    browser: bool | None = None
    # These two are set on a project's sandbox. The path is where each replay's browser opens.
    start_url: str | None = None
    replays_at_once: int | None = None
    # Of one replay, with its judging.
    likely_cost: float | None = None
    # The user's own as the run began, by model.
    prices: dict[str, Rates] = {}
