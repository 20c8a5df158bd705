"""How a feature says that something happened which people may want to hear of. `alerts` words and sends it."""

from typing import Any, Literal

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.core.jobs import Jobs
from pilothouse.core.models import Subscription

NoticeType = Literal[
    "input_request.waiting", "evaluation.finished", "evaluation.regressed", "alert.firing", "alert.recovered"
]

REQUESTS_JOB, EVALUATION_JOB = "alerts.requests", "alerts.evaluation"
_MAY_BECOME: dict[str, tuple[NoticeType, ...]] = {
    REQUESTS_JOB: ("input_request.waiting",),
    EVALUATION_JOB: ("evaluation.finished", "evaluation.regressed"),
}


def announce(jobs: Jobs, session: Session, job: str, /, **ids: Any) -> None:
    """In the transaction of the cause. Where no channel wants it, this is one read of an index."""
    if session.scalar(select(Subscription.type).where(Subscription.type.in_(_MAY_BECOME[job])).limit(1)):
        jobs.enqueue(session, job, **ids)
