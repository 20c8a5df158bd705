"""Carries an evaluation's run, which this process holds, to its end."""

import asyncio
import logging
import traceback
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from hashlib import sha256
from itertools import product
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.execution import require_execution_enabled
from pilothouse.core.errors import NotFound, Overloaded, PilothouseError
from pilothouse.evaluations.costs import note_cost_source
from pilothouse.evaluations.feature import Evaluations
from pilothouse.evaluations.figures import Figures, scenarios_of
from pilothouse.evaluations.judging import console_judge, define_criteria
from pilothouse.evaluations.models import EvaluationRun, StoredResult
from pilothouse.evaluations.records import find_evaluation, find_run
from pilothouse.evaluations.running.budget import Budget
from pilothouse.evaluations.running.closing import close_run, ending, stop_replays
from pilothouse.evaluations.running.landing import Landing, LeaseLost
from pilothouse.evaluations.running.replayers import pinned_agent, replayer_for
from pilothouse.evaluations.running.replays import Attempt
from pilothouse.evaluations.running.staging import Staging
from pilothouse.evaluations.terms import Terms
from pilothouse.runs.errors import RunFailure
from pilothouse.scoring.formats.display import money
from pilothouse.scoring.judge import Judge
from pilothouse.scoring.report import Report, Verdict
from pilothouse.scoring.results import Candidate, JudgeUsage, Replay, Result, usage_by_model
from pilothouse.scoring.scenarios import Scenario, ScoringError
from pilothouse.scoring.scorer import score_replay
from pilothouse.scoring.statistics import total

logger = logging.getLogger(__name__)

TRIES_WHEN_THROTTLED = 5

_Task = tuple[Scenario, Candidate, int]


class Work:
    def __init__(self, evaluations: Evaluations, run: EvaluationRun, actor: Any) -> None:
        self._evaluations, self._runs, self._run, self._actor = evaluations, evaluations.runs, run, actor
        self.id = run.id
        self._terms = Terms.model_validate(run.terms)
        self._landing = Landing(self._runs, run)
        self._staging = Staging(evaluations, run, self._landing)
        self._judge: Judge | None = None
        self._is_capped = False
        self._outcome: dict[str, Any] = {}

    async def carry(self) -> None:
        try:
            await self._to_the_end()
            await self._staging.leave()
        except (LeaseLost, NotFound):
            await self._runs.in_worker(stop_replays, self._runs, self._run.tenant_id, self._run.id)
        except Overloaded:
            with suppress(LeaseLost, Overloaded):
                await self._landing.write()  # A judge's or a target's answers would be paid for again.
            logger.warning("The evaluation run %s is held up, and goes on when its lease ends.", self._run.id)

    async def hand_on(self) -> None:
        await self._landing.write(worker=None, due_at=self._run.created_at)

    async def _to_the_end(self) -> None:
        try:
            await self._landing.write(status=self._run.status if self._terms.replays_at_once else "running")
            try:
                async with asyncio.TaskGroup() as group:
                    keeping_up = group.create_task(self._landing.keep_up())
                    verdict, usage = await self._replay_and_judge()
                    keeping_up.cancel()
            except ExceptionGroup as errors:
                raise _first(errors) from None
        except (LeaseLost, NotFound, Overloaded):
            raise
        except Exception as error:
            await self._end(ending("failed", *self._explain(error)))
            await self._runs.in_worker(stop_replays, self._runs, self._run.tenant_id, self._run.id)
        else:
            await self._end(ending("complete"), verdict, usage)

    async def _end(
        self, changes: dict[str, Any], verdict: Verdict | None = None, usage: JudgeUsage | None = None
    ) -> None:
        def close(session: Session) -> None:
            close_run(self._evaluations, session, self._run.id, verdict, usage)

        await self._landing.write(close, **changes, **self._outcome)

    async def _replay_and_judge(self) -> tuple[Verdict | None, JudgeUsage | None]:
        if self._terms.replays_at_once:
            self._terms = await self._staging.enter()
        terms, run = self._terms, self._run
        tasks = await self._runs.in_worker(self._prepare)
        if self._judge and terms.judge_kind == "judge_defined":
            terms.criteria = await define_criteria(self._evaluations, self._judge, run)
        most = self._evaluations.platform.settings.evaluation_concurrency
        # All providers share the sandbox. One replay more may be with the judge meanwhile.
        self._sandbox = asyncio.Semaphore(terms.replays_at_once) if terms.replays_at_once else nullcontext()
        most = min(most, terms.replays_at_once + 1) if terms.replays_at_once else most
        async with asyncio.TaskGroup() as group:
            for own in tasks.values():
                shared = iter(own)
                for _ in range(min(most, terms.concurrency or most, len(own))):
                    group.create_task(self._work_through(shared, group))
        if self._is_capped:
            raise RunFailure(
                f"The run reached its spending cap of {money(self._budget.cap)}, and stopped. "
                "Its results so far are kept. Raise the cap, or run fewer scenarios.",
                "cost_limit",
            )
        if self._judge is None or len(terms.candidates) < 2 or self._budget.left <= 0:
            return None, None
        await self._landing.write()
        return await self._judge.pick(await self._runs.in_worker(self._report))

    def _prepare(self) -> dict[str, list[_Task]]:
        """What is left to replay, by provider."""
        platform, run, terms = self._evaluations.platform, self._run, self._terms
        require_execution_enabled(platform.settings)
        with platform.database.read(run.tenant_id) as session:
            evaluation = find_evaluation(session, run.evaluation_id)
            self._agent = pinned_agent(session, evaluation, run)
            scenarios = scenarios_of(session, run)
            outlines = session.scalars(select(StoredResult.outline).where(StoredResult.run_id == run.id))
            landed = list(map(Result.model_validate, outlines))
        self._replay = replayer_for(self._evaluations, evaluation, run, self._agent, self._actor)
        self._attributes = {"eval.run_id": run.id, "eval.suite": evaluation.name}
        if terms.judge:
            self._judge = console_judge(self._evaluations, run.tenant_id, terms.judge, self._attributes)
            self._judge.refinements_left -= sum(bool(each.diagnosis and each.diagnosis.judge) for each in landed)
        cap = terms.max_cost or platform.settings.evaluation_max_cost
        self._budget = Budget(cap, sum(each.spent for each in landed), len(landed), terms.likely_cost or 0)
        done, tasks = {(each.scenario_key, each.label, each.trial) for each in landed}, defaultdict(list)
        for trial, scenario, candidate in product(range(1, terms.trials + 1), scenarios, terms.candidates):
            if (scenario.key, candidate.label, trial) not in done:
                tasks[candidate.provider].append((scenario, candidate, trial))
        return tasks

    async def _work_through(self, tasks: Iterator[_Task], group: asyncio.TaskGroup) -> None:
        for task in tasks:
            if not await self._budget.admit():
                self._is_capped = True
                return
            is_free = asyncio.Event()
            group.create_task(self._land(*task, is_free))
            await is_free.wait()

    async def _land(self, scenario: Scenario, candidate: Candidate, trial: int, is_free: asyncio.Event) -> None:
        id = _id_of(self.id, scenario.key, candidate.label, trial)
        async with self._sandbox:
            replay = await self._paced(id, scenario, candidate, is_free)
        # A release may be first seen as it answers.
        self._outcome |= {"agent_version": number} if (number := replay.metadata.get("agent_version")) else {}
        result = await score_replay(
            scenario,
            candidate,
            replay,
            criteria=self._terms.criteria,
            judge=self._judge,
            threshold=self._terms.threshold,
            trial=trial,
            instructions=self._agent.instructions,
        )
        note_cost_source(result)
        self._landing.add(id, result)
        await self._budget.charge(result.spent)
        is_free.set()

    async def _paced(self, id: str, scenario: Scenario, candidate: Candidate, is_free: asyncio.Event) -> Replay:
        attributes = self._attributes | {
            "eval.result_id": id,
            "eval.scenario_key": scenario.key,
            "eval.model_label": candidate.label,
            "eval.model": candidate.model,
            "eval.provider": candidate.provider,
        }
        pace, tries = self._runs.paces.of(self._run.tenant_id, candidate.provider), []
        for number in range(TRIES_WHEN_THROTTLED):
            with await pace.slot() as leave:

                def answered(leave: Callable[[], None] = leave) -> None:
                    leave()
                    is_free.set()

                replay = await self._replay(Attempt(_id_of(id, number), scenario, candidate, attributes, answered))
                tries.append(replay)
                if "retry_after" not in replay.metadata:
                    break
                pace.throttled(replay.metadata.pop("retry_after"))
        if tries[1:]:
            replay.cost = total(each.cost for each in tries)
            replay.usage = usage_by_model(part for each in tries for part in each.usage)
        return replay

    def _report(self) -> Report:
        with self._evaluations.platform.database.read(self._run.tenant_id) as session:
            run = find_run(session, self._run.evaluation_id, self.id)
            return Figures.read(session, run, self._evaluations.traces.store).report

    def _explain(self, error: Exception) -> tuple[str, str]:
        if isinstance(error, RunFailure | PilothouseError):
            return error.message, error.code
        if isinstance(error, ScoringError):
            return str(error), "invalid"
        scrub = self._evaluations.platform.vault.scrubber(self._run.tenant_id).scrub
        logger.error("The evaluation run %s failed.\n%s", self._run.id, scrub(traceback.format_exc()))
        return scrub(f"{type(error).__name__}: {error}")[:2000], "internal_error"


def _id_of(*parts: object) -> str:
    return sha256(repr(parts).encode()).hexdigest()[:24]


def _first(errors: BaseException) -> BaseException:
    return _first(errors.exceptions[0]) if isinstance(errors, ExceptionGroup) else errors
