"""A person's word on a result, and how often it agrees with the judge's."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.core.database import now
from pilothouse.core.errors import Invalid, NotFound
from pilothouse.core.text import storable
from pilothouse.evaluations.feature import Evaluations
from pilothouse.evaluations.figures import TOTALS
from pilothouse.evaluations.models import EvaluationRun, StoredResult
from pilothouse.evaluations.records import find_run, require_editing
from pilothouse.evaluations.results import with_bodies
from pilothouse.evaluations.run_schemas import NewOverruling, Overruling, ResultRow
from pilothouse.evaluations.schemas import Agreement
from pilothouse.evaluations.stored import OUTCOMES, result_of
from pilothouse.evaluations.summaries import Totals, write_summary
from pilothouse.evaluations.terms import Terms
from pilothouse.scoring.criteria import TASK_COMPLETION


def overrule(
    evaluations: Evaluations, caller: Caller, evaluation_id: str, run_id: str, result_id: str, word: NewOverruling
) -> ResultRow:
    """Every figure of the run follows it. The scores stay as they were given."""
    platform = evaluations.platform
    require_editing(platform, caller, evaluation_id)
    comment = platform.vault.scrubber(caller.tenant_id).scrub(word.comment or "").strip() or None
    with platform.database.write(caller.tenant_id) as session:
        run = find_run(session, evaluation_id, run_id, lock=True)
        row = session.scalar(select(StoredResult).filter_by(run_id=run.id, id=storable(result_id)))
        if row is None:
            raise NotFound("This run has no such result.")
        if word.passed is None:
            row.overruling, row.outcome = None, OUTCOMES.get(row.status)
        elif row.status == "errored":
            raise Invalid("This replay ended in an error, so there is no answer to review. Run the scenario again.")
        else:
            said = {"passed": word.passed, "comment": comment, "by": caller.label, "at": now()}
            overruling = Overruling.model_validate(said | {"scored_status": row.status, "judged": _judged(run, row)})
            row.overruling, row.outcome = overruling.model_dump(mode="json"), "passed" if word.passed else "failed"
        run.updated_at = now()
        figures = evaluations.figures.of(session, run, exact=True)
        if TOTALS in run.scores:
            write_summary(run, figures, Totals.model_validate(run.scores[TOTALS]).spend)
        platform.events.publish(caller.tenant_id, "evaluation_run", run.id, run.status, session=session)
        platform.events.publish(caller.tenant_id, "evaluation", run.evaluation_id, session=session)
        trials = figures.by_scenario[row.scenario_key]
        return with_bodies(session, run.id, [result for result in trials if result.id == row.id])[0]


def agreement_in(session: Session, evaluation_id: str) -> Agreement:
    runs = select(EvaluationRun.id).where(EvaluationRun.evaluation_id == evaluation_id)
    wanted = select(StoredResult.overruling).where(StoredResult.run_id.in_(runs), StoredResult.overruling.is_not(None))
    reviews = [each for each in map(Overruling.model_validate, session.scalars(wanted)) if each.judged]
    return Agreement(
        reviewed=len(reviews), agreed=sum(each.passed == (each.scored_status == "passed") for each in reviews)
    )


def _judged(run: EvaluationRun, row: StoredResult) -> bool:
    """Whether the judge's grade settled it. A rule that failed it, or a judge that gave no grade, did not."""
    result = result_of(row)
    by_judge = {TASK_COMPLETION, *(each.key for each in Terms(**run.terms).criteria if each.type == "llm_judge")}
    is_graded = any(result.scores.get(key) is not None for key in by_judge)
    return is_graded and (result.status == "passed" or result.fault == "low_quality")
