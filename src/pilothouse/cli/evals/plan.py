from dataclasses import dataclass


@dataclass(frozen=True)
class Plan:
    """What the flags of `evals run` ask for, wherever the replays happen. None leaves the usual value."""

    models: list[str]
    trials: int | None
    keys: list[str]
    live_tools: list[str] | None
    stubbed_tools: list[str] | None
    max_cost: float | None
    timeout: float
    interval: float
    group: str | None = None
    judge: str | None = None
    concurrency: int | None = None
    sandbox_id: str | None = None
    replay_timeout: float | None = None
