"""Before and after, for each scenario on each model."""

from collections import Counter
from typing import get_args

from sqlalchemy.orm import Session

from pilothouse.evaluations.feature import Evaluations
from pilothouse.evaluations.models import EvaluationRun
from pilothouse.evaluations.views import run_summary
from pilothouse.projects.fixing.schemas import ComparedResult, Proof
from pilothouse.scoring.comparison import Outcome, outcome_of
from pilothouse.scoring.text import natural_order
from pilothouse.scoring.trials import by_model, tally

MOST_ROWS = 200
_WORST_FIRST = get_args(Outcome)


def proof_of(evaluations: Evaluations, session: Session, base: EvaluationRun, run_id: str | None) -> Proof | None:
    """It has figures only once its run is complete, as a part of a run proves nothing."""
    if (run := session.get(EvaluationRun, run_id) if run_id else None) is None:
        return None
    rows = _rows(evaluations, session, base, run) if run.status == "complete" else []
    outcomes = Counter(row.outcome for row in rows)
    return Proof(
        run=run_summary(session, run),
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
