"""A run as a report, and the summary that is kept with it so that lists read no results."""

from sqlalchemy.orm import Session

from pilothouse.evaluations.costs import Spend
from pilothouse.evaluations.figures import GIVEN_VERDICT, TOTALS, Figures
from pilothouse.evaluations.models import EvaluationRun
from pilothouse.evaluations.results import with_bodies
from pilothouse.evaluations.run_schemas import Passes
from pilothouse.scoring.report import Report, Verdict
from pilothouse.scoring.scenarios import Shape
from pilothouse.traces.store.interface import TraceStore


class Totals(Shape):
    per_model: dict[str, Passes]
    avg_score: float | None = None
    spend: Spend | None = None

    @property
    def passed(self) -> int:
        return sum(model.passed for model in self.per_model.values())

    @property
    def total(self) -> int:
        return sum(model.total for model in self.per_model.values())


def whole_report(session: Session, run: EvaluationRun, figures: Figures) -> Report:
    return figures.report.model_copy(update={"results": with_bodies(session, run.id, figures.results)})


def summarise(
    session: Session, run: EvaluationRun, verdict: Verdict | None = None, *, store: TraceStore | None = None
) -> None:
    """Writes the run's `scores`. A verdict that is given stands for good, and the rules' follows the results."""
    if verdict:
        run.scores = run.scores | {GIVEN_VERDICT: verdict.model_dump(mode="json")}
    figures = Figures.read(session, run, store)
    write_summary(run, figures, figures.pricing.spend())


def write_summary(run: EvaluationRun, figures: Figures, spend: Spend | None) -> None:
    totals = Totals(per_model=passes_in(figures.report), avg_score=figures.avg_score, spend=spend)
    run.scores = run.scores | figures.scores | {"_selection": run.selection, TOTALS: totals.model_dump(mode="json")}


def passes_in(report: Report) -> dict[str, Passes]:
    return {label: Passes(passed=model.passed, total=model.results) for label, model in report.models.items()}


def percent(passed: int, total: int) -> float | None:
    return round(100 * passed / total, 1) if total else None
