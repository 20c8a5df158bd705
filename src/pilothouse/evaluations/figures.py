"""All that is worked out from a run's results."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from operator import is_
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.evaluations.costs import Pricing, run_costs
from pilothouse.evaluations.lines import Line, line_of
from pilothouse.evaluations.models import EvaluationRun, RunScenario, StoredResult
from pilothouse.evaluations.results import read_results
from pilothouse.evaluations.run_schemas import ResultRow, RunCosts, ScenarioCost
from pilothouse.evaluations.terms import Terms
from pilothouse.llm.prices import PriceBook
from pilothouse.scoring.report import Release, Report, Verdict
from pilothouse.scoring.results import JudgeUsage, total_usage
from pilothouse.scoring.scenarios import Scenario
from pilothouse.scoring.statistics import mean
from pilothouse.scoring.summary import build_report, criterion_scores
from pilothouse.traces.price_list import own_prices
from pilothouse.traces.store.interface import TraceStore

# Keys of a run's `scores` that are for the console alone.
TOTALS, GIVEN_VERDICT = "_totals", "_given_verdict"


class Figures:
    """Of a run at one moment. Each part is worked out when it is first asked for. Its results have no bodies."""

    def __init__(
        self, run: EvaluationRun, scenarios: Sequence[Scenario], results: Iterable[ResultRow], pricing: Pricing
    ) -> None:
        self.terms, self.scenarios, self.pricing = Terms.model_validate(run.terms), scenarios, pricing
        self._stored = run.scores
        self._own_judge = pricing.judge_usage(JudgeUsage.model_validate(run.judge_usage) if run.judge_usage else None)
        self._lines: dict[str, Line] = {}
        self.by_scenario: dict[str, list[ResultRow]] = {scenario.key: [] for scenario in scenarios}
        columns = {candidate.label: at for at, candidate in enumerate(self.terms.candidates)}
        for result in sorted(results, key=lambda each: (columns.setdefault(each.label, len(columns)), each.trial)):
            self.by_scenario.setdefault(result.scenario_key, []).append(result)
        self.labels = list(columns)
        self.results = [result for own in self.by_scenario.values() for result in own]

    @classmethod
    def read(cls, session: Session, run: EvaluationRun, store: TraceStore | None) -> "Figures":
        """Without the trace store, a result that recorded no tokens is priced on its text."""
        pricing = _pricing(session, run)
        return cls(run, scenarios_of(session, run), read_results(session, run, pricing, store).values(), pricing)

    def caught_up(self, session: Session, run: EvaluationRun, store: TraceStore) -> "Figures":
        """The figures of a later moment, at the same prices. It reads only what has landed or been overruled."""
        pricing, ids = _pricing(session, run), select(StoredResult.id).where(StoredResult.run_id == run.id)
        overruled = set(session.scalars(ids.where(StoredResult.overruling.is_not(None))))
        results = {each.id: each for each in self.results if not each.overruling and each.id not in overruled}
        if unread := set(session.scalars(ids)) - results.keys():
            results |= read_results(session, run, pricing, store, unread)
        scenarios = self.scenarios if len(self.scenarios) == run.scenario_count else scenarios_of(session, run)
        later = Figures(run, scenarios, results.values(), pricing)
        for key, line in self._lines.copy().items() if later.labels == self.labels else ():
            before, after = self.by_scenario[key], later.by_scenario.get(key, ())
            if len(before) == len(after) and all(map(is_, before, after)):
                later._lines[key] = line
        return later

    @cached_property
    def report(self) -> Report:
        report = self._report_on(self.results, self.labels)
        if given := self._stored.get(GIVEN_VERDICT):
            report.verdict = Verdict.model_validate(given)
        if release := self._stored.get("_release"):
            report.release = Release.model_validate(release)
        report.judge_usage = total_usage([report.judge_usage, self._own_judge[0]])
        return report

    def report_of_model(self, label: str) -> Report:
        return self._report_on([result for result in self.results if result.label == label], [label])

    @cached_property
    def scores(self) -> dict[str, Any]:
        """What others wrote there stays, such as a sampling run's criteria."""
        kept = {name: value for name, value in self._stored.items() if name not in (TOTALS, GIVEN_VERDICT)}
        is_written = not all(name.startswith("_") for name in kept)
        criteria = {} if is_written else criterion_scores(self.results, threshold=self.terms.threshold)
        summary = self.report.model_dump(mode="json", include={"models", "recommendations", "verdict", "metadata"})
        own = {f"_{name}": value for name, value in summary.items()}
        return criteria | kept | own | {"_judge_label": self.report.judge}

    @cached_property
    def avg_score(self) -> float | None:
        return mean([result.score for result in self.results], 3)

    @cached_property
    def costs(self) -> RunCosts:
        return run_costs(self.results, self._own_judge)

    @property
    def scenario_costs(self) -> dict[str, ScenarioCost]:
        return {key: self.line(key).cost for key, results in self.by_scenario.items() if results}

    def line(self, key: str) -> Line:
        if key not in self._lines:
            self._lines[key] = line_of(self.by_scenario[key], self.labels)
        return self._lines[key]

    def _report_on(self, results: Sequence[ResultRow], labels: Sequence[str]) -> Report:
        return build_report(
            results,
            candidates=[each for each in self.terms.candidates if each.label in labels],
            criteria=self.terms.criteria,
            scenarios=self.scenarios,
            judge=self._stored.get("_judge_label") or self.terms.judge,
            metadata=self._stored.get("_metadata"),
        )


def _pricing(session: Session, run: EvaluationRun) -> Pricing:
    book, published = PriceBook(own_prices(session)), run.published_id is not None
    terms = Terms.model_validate(run.terms)
    return Pricing(book, run.created_at.timestamp(), terms.prices, terms.judge, published=published)


def scenarios_of(session: Session, run: EvaluationRun) -> list[Scenario]:
    documents = select(RunScenario.document).where(RunScenario.run_id == run.id).order_by(RunScenario.position)
    return [Scenario.model_validate(document) for document in session.scalars(documents)]
