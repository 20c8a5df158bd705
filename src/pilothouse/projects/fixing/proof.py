"""Before and after, for each scenario on each model."""

from collections import Counter
from typing import get_args

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.evaluations.feature import Evaluations
from pilothouse.evaluations.models import EvaluationRun
from pilothouse.evaluations.run_schemas import EvaluationRunSummary
from pilothouse.evaluations.views import run_summaries
from pilothouse.projects.fixing.schemas import ComparedResult, Proof
from pilothouse.scoring.comparison import Outcome, outcome_of
from pilothouse.scoring.text import natural_order
from pilothouse.scoring.trials import by_model, tally

MOST_ROWS = 200
_WORST_FIRST = get_args(Outcome)


def proofs_of(evaluations: Evaluations, session: Session, base: EvaluationRun, run_ids: list[str]) -> dict[str, Proof]:
    """By its run's id. One has figures only once its run is complete, as a part of a run proves nothing."""
    runs = {run.id: run for run in session.scalars(select(EvaluationRun).where(EvaluationRun.id.in_(run_ids)))}
    return {
        each.id: _proof(each, _rows(evaluations, session, base, runs[each.id]) if each.status == "complete" else [])
        for each in run_summaries(session, list(runs.values()))
    }


def _proof(run: EvaluationRunSummary, rows: list[ComparedResult]) -> Proof:
    outcomes = Counter(row.outcome for row in rows)
    return Proof(
        run=run,
        passed=sum(row.after is not None and row.after.status == "passed" for row in rows),
        total=len(rows),
        fixed=outcomes["fixed"],
        regressed=outcomes["regressed"],
        still_failing=outcomes["still_failing"],
        rows=rows[:MOST_ROWS],
    )


def _rows(evaluations: Evaluations, session: Session, base: EvaluationRun, run: EvaluationRun) -> list[ComparedResult]:
    earlier, later = (by_model(evaluations.figures.of(session, each).results) for each in (base, run))
    if len(earlier) == len(later) == 1:  # An observed agent's model may be known only to the checkout.
        earlier = dict(zip(later, earlier.values(), strict=True))
    rows = []
    for label, scenarios in later.items():
        for key, trials in scenarios.items():
            before, after = tally(old) if (old := earlier.get(label, {}).get(key)) else None, tally(trials)
            outcome = outcome_of(before, after)
            rows.append(ComparedResult(scenario_key=key, label=label, before=before, after=after, outcome=outcome))
    return sorted(rows, key=lambda row: (_WORST_FIRST.index(row.outcome), natural_order(row.scenario_key), row.label))
