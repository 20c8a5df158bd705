"""What happens as an evaluation's run ends, for whatever reason."""

from contextlib import suppress
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.core.database import now
from pilothouse.core.errors import NotFound
from pilothouse.core.notices import EVALUATION_JOB, announce
from pilothouse.evaluations import models
from pilothouse.evaluations.feature import Evaluations
from pilothouse.evaluations.models import EvaluationRun
from pilothouse.evaluations.summaries import summarise
from pilothouse.runs.ending import stop_run
from pilothouse.runs.feature import Runs
from pilothouse.runs.models import Conversation, Run
from pilothouse.scoring.report import Verdict
from pilothouse.scoring.results import JudgeUsage


def ending(status: str, message: str | None = None, code: str | None = None) -> dict[str, Any]:
    released = {"worker": None, "due_at": None, "sealed_actor": None, "completed_at": now()}
    return released | {"status": status, "error_message": message, "error_code": code}


def close_run(
    evaluations: Evaluations,
    session: Session,
    run_id: str,
    verdict: Verdict | None = None,
    usage: JudgeUsage | None = None,
) -> None:
    run = session.get_one(EvaluationRun, run_id)
    if usage:
        run.judge_usage = JudgeUsage.model_validate(run.judge_usage or {}).plus(usage).model_dump(mode="json")
    summarise(session, run, verdict, store=evaluations.traces.store)
    evaluations.platform.events.publish(run.tenant_id, "evaluation", run.evaluation_id, session=session)
    if run.status != "cancelled":
        announce(evaluations.platform.jobs, session, EVALUATION_JOB, run_id=run.id)


def stop_replays(runs: Runs, tenant_id: str, run_id: str) -> None:
    """Those of a run that is over. While it is not, they are for the process that now holds it."""
    under_way = (
        select(Run.id)
        .join(Conversation, Conversation.id == Run.conversation_id)
        .where(Conversation.replay_of == run_id, Run.status.in_(("pending", "running")))
    )
    with runs.platform.database.read(tenant_id) as session:
        status = session.scalar(select(EvaluationRun.status).where(EvaluationRun.id == run_id))
        replays = [] if status in models.UNFINISHED else session.scalars(under_way).all()
    for replay in replays:
        with suppress(NotFound):
            stop_run(runs, tenant_id, replay, "cancelled", "Its evaluation's run has ended.", "evaluation_ended")
