"""Replays a suite against a Python callable, in this process."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from pilothouse.scoring.judge import Judge
from pilothouse.scoring.pacing import Pace
from pilothouse.scoring.results import OWN_MODEL, PASS_MARK, Candidate, CostRate, Replay, Result
from pilothouse.scoring.scenarios import Criterion, Scenario, Suite, Turn
from pilothouse.scoring.scorer import score_replay
from pilothouse.scoring.targets import call_target, converse

MOST_ATTEMPTS = 6

_Job = tuple[int, Scenario, Candidate, int]


@dataclass
class _Provider:
    pace: Pace
    answers: int = 0
    # It refused one call every time and answered none meanwhile, as with a spent quota. Waiting again is no use.
    is_shut: bool = False


@dataclass
class TargetRun:
    target: Callable[..., Any]
    suite: Suite
    candidates: Sequence[Candidate]
    criteria: Sequence[Criterion]
    judge: Judge | None
    trials: int
    concurrency: int
    replay_timeout: float
    max_cost: float | None
    on_result: Callable[[Result], object] | None
    spent: float = 0
    _landed: dict[int, Result] = field(default_factory=dict)

    @property
    def expected(self) -> int:
        return len(self.suite.scenarios) * len(self.candidates) * self.trials

    @property
    def results(self) -> list[Result]:
        """Those that have landed, in the suite's order."""
        return [result for _, result in sorted(self._landed.items())]

    @property
    def is_capped(self) -> bool:
        return self.max_cost is not None and self.spent >= self.max_cost

    async def run(self) -> None:
        jobs: dict[str, list[_Job]] = defaultdict(list)
        order = iter(range(self.expected))
        for scenario in self.suite.scenarios:
            for candidate in self.candidates:
                jobs[candidate.provider] += [(next(order), scenario, candidate, n + 1) for n in range(self.trials)]
        async with asyncio.TaskGroup() as workers:
            for own in jobs.values():
                provider, waiting = _Provider(Pace(self.concurrency)), iter(own)
                for _ in range(min(self.concurrency, len(own))):
                    workers.create_task(self._work(provider, waiting))

    async def _work(self, provider: _Provider, jobs: Iterator[_Job]) -> None:
        threshold = PASS_MARK if self.suite.threshold is None else self.suite.threshold
        for position, scenario, candidate, trial in jobs:
            if self.is_capped:
                return
            replay = await self._replay(provider, scenario, None if candidate is OWN_MODEL else candidate.model)
            result = await score_replay(
                scenario, candidate, replay, criteria=self.criteria, judge=self.judge, threshold=threshold, trial=trial
            )
            if result.cost is None and candidate is not OWN_MODEL and (result.input_tokens or result.output_tokens):
                await asyncio.to_thread(_estimate_cost, result)
            self.spent += result.spent
            self._landed[position] = result
            if self.on_result:
                self.on_result(result)
            await asyncio.sleep(0)  # A target that never waits would otherwise hold off Ctrl+C and the time limit.

    async def _replay(self, provider: _Provider, scenario: Scenario, model: str | None) -> Replay:
        """A turn that is throttled is sent again, and the wait does not count against the replay's time."""
        seconds_left = self.replay_timeout

        async def ask(messages: list[Turn]) -> Replay:
            nonlocal seconds_left
            answers_before = provider.answers
            for attempt in range(1, MOST_ATTEMPTS + 1):
                async with provider.pace:
                    replay = await self._call(messages, model, seconds_left)
                    if "retry_after" not in replay.metadata:
                        provider.answers, provider.is_shut = provider.answers + 1, False
                        break
                    if attempt == MOST_ATTEMPTS or provider.is_shut:
                        provider.is_shut |= provider.answers == answers_before
                        break
                    provider.pace.throttled(replay.metadata["retry_after"])
            seconds_left -= (replay.duration_ms or 0) / 1000
            return replay

        return await converse(ask, scenario)

    async def _call(self, messages: list[Turn], model: str | None, seconds: float) -> Replay:
        try:
            async with asyncio.timeout(seconds):
                return await call_target(self.target, messages, model)
        except TimeoutError:
            message = f"The target did not answer within {self.replay_timeout:g} seconds."
            return Replay(error=message, duration_ms=1000 * max(0, seconds))


def _estimate_cost(result: Result) -> None:
    """The first price loads the catalog, which takes tenths of a second."""
    from pilothouse.llm.prices import PriceBook

    input, output = result.input_tokens or 0, result.output_tokens or 0
    source, rates = PriceBook().quote(result.model, result.provider, time.time(), input)
    if rates:
        result.cost, result.cost_source = rates.cost(input, output, 0, 0), "estimated"
        result.cost_rate = CostRate(input=rates.input, output=rates.output, source=source)
