"""A run's own rows."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import delete, insert, select, update
from sqlalchemy.orm import Session

from pilothouse.access.platform import Platform
from pilothouse.core.database import table_of
from pilothouse.evaluations.models import Evaluation, EvaluationRun, RunScenario
from pilothouse.evaluations.stored import document_of
from pilothouse.evaluations.terms import Terms
from pilothouse.recordings.models import Recording
from pilothouse.recordings.storing import forget_recordings
from pilothouse.runs.models import Conversation
from pilothouse.scoring.scenarios import Scenario
from pilothouse.traces.price_list import own_prices


def new_run(
    session: Session, evaluation: Evaluation, terms: Terms, scenarios: Sequence[Scenario], **columns: Any
) -> EvaluationRun:
    """Numbers it, keeps its scenarios as they stand, and brings an archived evaluation back."""
    counted = update(Evaluation).where(Evaluation.id == evaluation.id).returning(Evaluation.run_count)
    number = session.execute(counted.values(run_count=Evaluation.run_count + 1, archived_at=None)).scalar_one()
    usual = {"status": "pending", "scenario_count": len(scenarios)}
    usual["expected_results"] = len(scenarios) * len(terms.candidates) * terms.trials
    terms.prices = own_prices(session)
    run = EvaluationRun(
        evaluation_id=evaluation.id, number=number, terms=terms.model_dump(mode="json"), **usual | columns
    )
    session.add(run)
    session.flush()
    own = {"tenant_id": run.tenant_id, "run_id": run.id}
    rows = [own | {"key": each.key, "position": at, "document": document_of(each)} for at, each in enumerate(scenarios)]
    if rows:
        session.connection().execute(insert(table_of(RunScenario)), rows)
    return run


def forget_replays(platform: Platform, session: Session, evaluation_id: str) -> None:
    """Deletes the agent runs behind an evaluation that is about to go. Their traces stay."""
    runs = select(EvaluationRun.id).where(EvaluationRun.evaluation_id == evaluation_id)
    replays = select(Conversation.id).where(Conversation.replay_of.in_(runs))
    forget_recordings(platform, session, Recording.conversation_id.in_(replays))
    session.execute(delete(Conversation).where(Conversation.replay_of.in_(runs)))
