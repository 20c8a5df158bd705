"""What every operation on an evaluation starts with."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.access.grants import Action
from pilothouse.access.platform import Platform
from pilothouse.agents.models import Agent
from pilothouse.core.database import now
from pilothouse.core.errors import NotFound
from pilothouse.core.text import storable
from pilothouse.evaluations.models import Evaluation, EvaluationRun
from pilothouse.evaluations.schemas import EvaluatedAgent

LATEST = "latest"


def require_reading(caller: Caller) -> None:
    caller.require_any_scope("runs:read", "evals:write")


def require_editing(platform: Platform, caller: Caller, evaluation_id: str, *further: Action) -> None:
    """The host's hook is asked before the write begins, as it may be slow."""
    caller.require_scope("evals:write")
    with platform.database.read(caller.tenant_id) as session:
        subject = session.scalar(select(Evaluation).where(Evaluation.id == storable(evaluation_id)))
    for action in ("edit_evaluations", *further):
        caller.require(action, subject, scope="evals:write")


def require_saving(caller: Caller, subject: object) -> None:
    """For whatever writes an evaluation together with its scenarios."""
    for action in ("replace_scenarios", "edit_evaluations"):
        caller.require(action, subject, scope="evals:write")


def find_evaluation(session: Session, evaluation_id: str, *, lock: bool = False) -> Evaluation:
    wanted = select(Evaluation).where(Evaluation.id == storable(evaluation_id))
    evaluation = session.scalar(wanted.with_for_update(key_share=True) if lock else wanted)
    if evaluation is None:
        raise NotFound("There is no such evaluation.")
    return evaluation


def find_run(session: Session, evaluation_id: str, run_id: str, *, lock: bool = False) -> EvaluationRun:
    """The id `latest` names the newest."""
    runs = select(EvaluationRun).where(EvaluationRun.evaluation_id == storable(evaluation_id))
    if run_id == LATEST:
        wanted = runs.order_by(EvaluationRun.number.desc()).limit(1)
    else:
        wanted = runs.where(EvaluationRun.id == storable(run_id))
    run = session.scalar(wanted.with_for_update(key_share=True) if lock else wanted)
    if run is None:
        find_evaluation(session, evaluation_id)
        raise NotFound("This evaluation has not run yet." if run_id == LATEST else "This evaluation has no such run.")
    return run


def evaluated_agents(session: Session, ids: Collection[str] | None = None) -> dict[str, EvaluatedAgent]:
    """These, or else all of them."""
    named = select(Agent.id, Agent.name, Agent.slug, Agent.status)
    rows = session.execute(named if ids is None else named.where(Agent.id.in_(ids)))
    return {row.id: EvaluatedAgent(**row._asdict()) for row in rows}


@contextmanager
def changing(platform: Platform, tenant_id: str, evaluation_id: str) -> Iterator[tuple[Session, Evaluation]]:
    """A write that no other change of this evaluation overlaps. Open pages hear of it."""
    with platform.database.write(tenant_id) as session:
        evaluation = find_evaluation(session, evaluation_id, lock=True)
        yield session, evaluation
        evaluation.updated_at = now()
        platform.events.publish(tenant_id, "evaluation", evaluation.id, session=session)
