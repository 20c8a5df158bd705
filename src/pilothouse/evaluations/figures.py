"""All that is worked out from a run's results, and the cache that keeps it."""

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.evaluations.costs import Pricing, run_costs, scenario_cost, total
from pilothouse.evaluations.models import EvaluationRun, RunScenario, StoredResult
from pilothouse.evaluations.results import read_results
from pilothouse.evaluations.run_schemas import ResultRow, RunCosts, ScenarioCost
from pilothouse.evaluations.terms import Terms
from pilothouse.llm.prices import PriceBook
from pilothouse.scoring.report import Release, Report, Verdict
from pilothouse.scoring.results import JudgeUsage
from pilothouse.scoring.scenarios import Scenario
from pilothouse.scoring.summary import build_report, criterion_scores
from pilothouse.traces.price_list import own_prices
from pilothouse.traces.store.interface import TraceStore

# Keys of a run's `scores` that are for the console alone.
TOTALS, GIVEN_VERDICT = "_totals", "_given_verdict"
# A result takes about 3 KB, and a run counts for a few more than it has.
_KEPT_RESULTS, _A_RUN = 30_000, 50


class Figures:
    """It never changes, and each part is worked out when it is first asked for."""

    def __init__(
        self, run: EvaluationRun, scenarios: Sequence[Scenario], results: Iterable[ResultRow], pricing: Pricing
    ) -> None:
        self.terms, self.scenarios, self.pricing = Terms.model_validate(run.terms), scenarios, pricing
        self._stored = run.scores
        self._own_judge = pricing.judge_usage(JudgeUsage.model_validate(run.judge_usage) if run.judge_usage else None)
        # By scenario and then by model, each in its order.
        self.trials: dict[str, dict[str, list[ResultRow]]] = {each.key: defaultdict(list) for each in scenarios}
        columns = {candidate.label: at for at, candidate in enumerate(self.terms.candidates)}
        for result in sorted(results, key=lambda each: (columns.setdefault(each.label, len(columns)), each.trial)):
            self.trials.setdefault(result.scenario_key, defaultdict(list))[result.label].append(result)
        self.labels = list(columns)
        self.results = [each for by_model in self.trials.values() for trials in by_model.values() for each in trials]

    @classmethod
    def read(cls, session: Session, run: EvaluationRun, store: TraceStore | None) -> "Figures":
        pricing = _pricing(run, PriceBook(own_prices(session)))
        return cls(run, _scenarios(session, run), read_results(session, run, pricing, store).values(), pricing)

    @cached_property
    def report(self) -> Report:
        """Its results have no bodies."""
        report = self._report_on(self.results, self.labels)
        if given := self._stored.get(GIVEN_VERDICT):
            report.verdict = Verdict.model_validate(given)
        if release := self._stored.get("_release"):
            report.release = Release.model_validate(release)
        if usages := [each for each in [*(r.judge_usage for r in self.results), self._own_judge[0]] if each]:
            counts = {name: sum(getattr(each, name) for each in usages) for name in JudgeUsage.model_fields if name not in ("cost", "model")}
            report.judge_usage = JudgeUsage(**counts, cost=total(each.cost for each in usages), model=usages[0].model)
        return report

    def report_of_model(self, label: str) -> Report:
        return self._report_on([result for result in self.results if result.label == label], [label])

    @cached_property
    def scores(self) -> dict[str, Any]:
        """What others wrote there stays, such as a sampling run's criteria."""
        report = self.report
        usual = {"_metadata": {}, "_judge_label": self.terms.judge}
        own = {
            "_models": {label: model.model_dump(mode="json") for label, model in report.models.items()},
            "_recommendations": [each.model_dump(mode="json") for each in report.recommendations],
            "_verdict": report.verdict and report.verdict.model_dump(mode="json"),
        }
        kept = {name: value for name, value in self._stored.items() if name not in (TOTALS, GIVEN_VERDICT)}
        return ({} if kept.keys() & {each.key for each in self.terms.criteria} else criterion_scores(self.results)) | usual | kept | own

    @cached_property
    def avg_score(self) -> float | None:
        scores = [result.score for result in self.results if result.score is not None]
        return round(sum(scores) / len(scores), 3) if scores else None

    @cached_property
    def costs(self) -> RunCosts:
        return run_costs(self.results, self._own_judge)

    @cached_property
    def scenario_costs(self) -> dict[str, ScenarioCost]:
        return {key: scenario_cost(by_model) for key, by_model in self.trials.items() if by_model}

    def _report_on(self, results: Sequence[ResultRow], labels: Sequence[str]) -> Report:
        return build_report(
            results,
            candidates=[each for each in self.terms.candidates if each.label in labels],
            criteria=self.terms.criteria,
            scenarios=self.scenarios,
            judge=self._stored.get("_judge_label") or self.terms.judge,
            metadata=self._stored.get("_metadata"),
        )


@dataclass
class _Kept:
    lock: threading.Lock = field(default_factory=threading.Lock)
    prices: Mapping[str, object] | None = None
    moment: tuple[object, ...] = ()
    figures: Figures | None = None

    @property
    def size(self) -> int:
        return _A_RUN + (len(self.figures.results) + len(self.figures.scenarios) if self.figures else 0)


class FigureCache:
    """Under the run, its update time and the prices in force. As results land, only the new ones are read."""

    def __init__(self, store: TraceStore) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._runs: OrderedDict[str, _Kept] = OrderedDict()

    def of(self, session: Session, run: EvaluationRun) -> Figures:
        with self._lock:
            kept = self._runs.setdefault(run.id, _Kept())
            self._runs.move_to_end(run.id)
        prices, moment = own_prices(session), (run.updated_at, run.landed_results, run.status)
        # A page asks for a run and its matrix together, and one reading serves both.
        with kept.lock:
            if kept.figures is None or kept.prices != prices:
                kept.figures = Figures.read(session, run, self._store)
            elif kept.moment != moment:
                kept.figures = self._caught_up(session, run, kept.figures, _pricing(run, PriceBook(prices)))
            kept.prices, kept.moment, figures = prices, moment, kept.figures
        with self._lock:
            while len(self._runs) > 2 and sum(each.size for each in self._runs.values()) > _KEPT_RESULTS:
                self._runs.popitem(last=False)
        return figures

    def _caught_up(self, session: Session, run: EvaluationRun, before: Figures, pricing: Pricing) -> Figures:
        own = select(StoredResult.id).where(StoredResult.run_id == run.id)
        overruled = set(session.scalars(own.where(StoredResult.overruling.is_not(None))))
        results = {each.id: each for each in before.results if not each.overruling and each.id not in overruled}
        if unread := set(session.scalars(own)) - results.keys():
            results |= read_results(session, run, pricing, self._store, unread)
        scenarios = before.scenarios if len(before.scenarios) == run.scenario_count else _scenarios(session, run)
        return Figures(run, scenarios, results.values(), pricing)


def _pricing(run: EvaluationRun, book: PriceBook) -> Pricing:
    return Pricing(book, run.created_at.timestamp(), run.terms.get("judge"), published=run.published_id is not None)


def _scenarios(session: Session, run: EvaluationRun) -> list[Scenario]:
    documents = select(RunScenario.document).where(RunScenario.run_id == run.id).order_by(RunScenario.position)
    return [Scenario.model_validate(document) for document in session.scalars(documents)]
