from dataclasses import dataclass


@dataclass(frozen=True)
class Plan:
    """What the flags of `evals run` ask for, wherever the replays happen. None leaves the usual value."""

    models: list[str]
    trials: int | None
    keys: list[str]
    group: str | None
    judge: str | None
    live_tools: list[str] | None
    stubbed_tools: list[str] | None
    concurrency: int | None
    max_cost: float | None
    timeout: float
    replay_timeout: float | None
    interval: float
