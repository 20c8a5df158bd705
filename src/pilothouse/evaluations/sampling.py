"""A run over the agent's recent generations. It replays nothing, and has ended by the time that its call returns."""

import asyncio
import logging
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from sqlalchemy import select

from pilothouse.access.scrubber import scrubbed
from pilothouse.agents.records import find_agent
from pilothouse.evaluations.costs import note_cost_source
from pilothouse.evaluations.generations import Generation, Traffic
from pilothouse.evaluations.judging import console_judge, define_criteria
from pilothouse.evaluations.models import UNFINISHED, EvaluationRun, RunScenario, StoredResult
from pilothouse.evaluations.records import find_evaluation
from pilothouse.evaluations.running.budget import Budget
from pilothouse.evaluations.running.closing import close_run, ending
from pilothouse.evaluations.stored import document_of, result_columns
from pilothouse.evaluations.terms import Terms
from pilothouse.runs.errors import RunFailure
from pilothouse.scoring.criteria import TRACE_TYPES, setting, trace_score
from pilothouse.scoring.formats.display import money
from pilothouse.scoring.judge import Judge
from pilothouse.scoring.report import Verdict
from pilothouse.scoring.results import Candidate, JudgeUsage, Result
from pilothouse.scoring.scorer import score_sample
from pilothouse.scoring.summary import build_report, criterion_scores
from pilothouse.traces.store.interface import Search

if TYPE_CHECKING:
    from pilothouse.evaluations.feature import Evaluations

logger = logging.getLogger(__name__)

JUDGED_AT_ONCE = 8
# The one column of a run that compares nothing, when its samples came from several models.
ALL_MODELS = "all models"
_NEEDS = "A generation is a trace that has ended and holds its messages."


def run_sampling(evaluations: "Evaluations", run: EvaluationRun) -> None:
    """Blocks. Whatever goes wrong ends the run as failed, with the results so far."""
    sampling = _Sampling(evaluations, run)
    try:
        sampling.gather()
        evaluations.runs.loop.wait_for(sampling.score())
    except RunFailure as failure:
        sampling.end(ending("failed", failure.message, failure.code))
    except Exception:
        logger.exception("The sampling run %s failed.", run.id)
        sampling.end(ending("failed", "The run failed inside Pilothouse. Its log has the cause.", "internal_error"))
    else:
        sampling.end(ending("complete"))


class _Sampling:
    def __init__(self, evaluations: "Evaluations", run: EvaluationRun) -> None:
        self._evaluations, self._platform, self._run = evaluations, evaluations.platform, run
        self._terms = Terms.model_validate(run.terms)
        self._compares = len(self._terms.candidates) > 1
        self._samples: list[Generation] = []
        self._results: list[Result] = []
        self._scores: dict[str, Any] = {}
        self._verdict: Verdict | None = None
        self._picking: JudgeUsage | None = None

    def gather(self) -> None:
        run, terms = self._run, self._terms
        with self._platform.database.read(run.tenant_id) as session:
            self._evaluation = find_evaluation(session, run.evaluation_id)
            self._agent = find_agent(session, self._evaluation.agent_id)
        traffic = Traffic(self._evaluations.traces, run.tenant_id, self._agent.id)
        for criterion in terms.criteria:
            if criterion.type in TRACE_TYPES:
                health = traffic.health(setting(criterion, "window_hours"))._asdict()
                self._scores[criterion.key] = trace_score(criterion, **health, threshold=terms.threshold)
        if terms.judge or len(self._scores) < len(terms.criteria):
            self._samples = self._by_model(traffic) if terms.candidates else self._of_any_model(traffic)
        elif all(each.get("skipped") for each in self._scores.values()):
            raise RunFailure(f"{self._agent.name} has no traces in these criteria's windows.", "nothing_to_sample")

    async def score(self) -> None:
        run, terms, judge = self._run, self._terms, None
        if terms.judge:
            attributes = {"eval.run_id": run.id, "eval.suite": self._evaluation.name}
            judge = console_judge(self._evaluations, run.tenant_id, terms.judge, attributes)
            terms.criteria = await define_criteria(self._evaluations, judge, run)
            if not terms.criteria:
                cause = judge.failure or "Its reply could not be read."
                raise RunFailure(f"The judge wrote no criteria. {cause}", "judge_failed")
        cap = terms.max_cost or self._platform.settings.evaluation_max_cost
        # With no guess at what a sample costs, the first goes alone.
        budget, samples = Budget(cap, 0, 0, cap), iter(self._samples)
        async with asyncio.TaskGroup() as group:
            for _ in range(JUDGED_AT_ONCE if judge else 1):
                group.create_task(self._work_through(samples, judge, budget))
        if len(self._results) < len(self._samples):
            message = f"The judge reached the run's spending cap of {money(cap)}. Raise it, or take a smaller sample."
            raise RunFailure(message, "cost_limit")
        if judge and budget.left > 0:
            report = build_report(self._results, candidates=terms.candidates, criteria=terms.criteria)
            self._verdict, self._picking = await judge.pick(report)

    def end(self, changes: dict[str, Any]) -> None:
        """A run that was cancelled meanwhile stays so, and keeps what was scored."""
        platform, run = self._platform, self._run
        scrubber = platform.vault.scrubber(run.tenant_id)
        scenarios = {sample.scenario.key: sample.scenario for sample in self._samples}
        scores = criterion_scores(self._results, threshold=self._terms.threshold, nested=self._compares) | self._scores
        # Noted, so that a result can be deleted with its user's data when its trace is long gone.
        sampled = self._evaluations.traces.store.search(
            run.tenant_id, Search(trace_ids=list(scenarios)), len(scenarios) or 1
        )
        users = {summary.trace_id: summary.user for summary in sampled.summaries}
        with platform.database.write(run.tenant_id) as session:
            if (stored := session.get(EvaluationRun, run.id, with_for_update=True)) is None:
                return
            for at, scenario in enumerate(scenarios.values()):
                document = scrubbed(document_of(scenario), scrubber)
                session.add(RunScenario(run_id=run.id, key=scenario.key, position=at, document=document))
            session.add_all(
                StoredResult(
                    run_id=run.id, actor_id=users.get(each.scenario_key), **scrubbed(result_columns(each), scrubber)
                )
                for each in self._results
            )
            stored.terms, stored.scores = self._terms.model_dump(mode="json"), scores
            stored.scenario_count, stored.expected_results = len(scenarios), len(self._samples)
            stored.landed_results = len(self._results)
            for name, value in changes.items() if stored.status in UNFINISHED else ():
                setattr(stored, name, scrubbed(value, scrubber))
            close_run(self._evaluations, session, run.id, self._verdict, self._picking)
            platform.events.publish(run.tenant_id, "evaluation_run", run.id, stored.status, session=session)

    def _of_any_model(self, traffic: Traffic) -> list[Generation]:
        samples = traffic.newest(self._evaluation.sample_size)
        if not samples:
            message = f"{self._agent.name} has no recorded generations to sample. Run it first, or add scenarios."
            raise RunFailure(f"{message} {_NEEDS}", "nothing_to_sample")
        newest = samples[0].candidate
        label = newest.label if all(sample.candidate == newest for sample in samples) else ALL_MODELS
        self._terms.candidates = [Candidate(label=label, provider=newest.provider, model=label)]
        for sample in samples:
            sample.candidate.label = label
        return samples

    def _by_model(self, traffic: Traffic) -> list[Generation]:
        asked, size = self._terms.candidates, self._evaluation.sample_size
        samples, found = [], []
        for each in asked:
            name = each.label if traffic.has_called(each.label) else each.model
            if own := traffic.newest(size, name):
                found.append(candidate := Candidate(label=each.label, provider=own[0].candidate.provider, model=name))
                samples += [sample._replace(candidate=candidate) for sample in own]
        self._terms.candidates = found
        missing = [each.label for each in asked if all(each.label != other.label for other in found)]
        self._scores["_missing_models"] = missing
        if not samples:
            known = ", ".join(traffic.models()[:10])
            advice = f"Its calls were recorded under {known}." if known else "Run it first, or add scenarios."
            message = f"{self._agent.name} has no recorded generations of {', '.join(missing)}. {advice}"
            raise RunFailure(f"{message} {_NEEDS}", "nothing_to_sample")
        return samples

    async def _work_through(self, samples: Iterator[Generation], judge: Judge | None, budget: Budget) -> None:
        terms = self._terms
        for sample in samples:
            if (judge and not await self._evaluations.runs.in_worker(self._is_wanted)) or not await budget.admit():
                return
            result = await score_sample(
                *sample,
                criteria=terms.criteria,
                judge=judge,
                threshold=terms.threshold,
                instructions=self._agent.instructions,
            )
            note_cost_source(result)
            self._results.append(result)
            await budget.charge((result.judge_usage and result.judge_usage.cost) or 0)

    def _is_wanted(self) -> bool:
        with self._platform.database.read(self._run.tenant_id) as session:
            return session.scalar(select(EvaluationRun.status).filter_by(id=self._run.id)) in UNFINISHED
