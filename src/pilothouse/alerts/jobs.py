from collections.abc import Iterator
from datetime import timedelta
from functools import partial
from typing import Any

from sqlalchemy import Connection, select

from pilothouse.alerts.causes import tell_of_evaluation, tell_of_requests
from pilothouse.alerts.delivering import run_round
from pilothouse.alerts.models import Channel
from pilothouse.alerts.outbox import ROUND_JOB
from pilothouse.alerts.thresholds.checking import check_all_alerts
from pilothouse.core.database import now
from pilothouse.core.models import Subscription
from pilothouse.core.notices import EVALUATION_JOB, REQUESTS_JOB
from pilothouse.evaluations.feature import Evaluations
from pilothouse.evaluations.models import EvaluationRun
from pilothouse.runs.models import InputRequest

# Late in each minute, when the window's last bucket is nearly whole.
CHECKS = "55 * * * * *"
# If the jobs are lost, causes this recent are told again. The outbox drops those that it has had.
_RECENT = timedelta(hours=1)
_LISTENING = select(Subscription.tenant_id)


def register_alert_jobs(evaluations: Evaluations) -> None:
    platform, jobs = evaluations.platform, evaluations.platform.jobs
    jobs.register(REQUESTS_JOB, lambda tenant_id, job: tell_of_requests(platform, tenant_id, **job))
    jobs.register(EVALUATION_JOB, lambda tenant_id, job: tell_of_evaluation(evaluations, tenant_id, **job))
    jobs.register(ROUND_JOB, lambda tenant_id, job: run_round(platform, tenant_id, **job), is_long=True)
    jobs.recover(REQUESTS_JOB, _recent_pauses)
    jobs.recover(EVALUATION_JOB, _recent_evaluations)
    jobs.recover(ROUND_JOB, _planned_rounds)
    jobs.schedule("alerts.check", CHECKS, partial(check_all_alerts, evaluations.traces))


def _recent_pauses(connection: Connection) -> Iterator[dict[str, Any]]:
    waiting = select(InputRequest.tenant_id, InputRequest.run_id).filter_by(status="pending").distinct()
    recent = waiting.where(InputRequest.tenant_id.in_(_LISTENING), InputRequest.created_at > now() - _RECENT)
    return (row._asdict() for row in connection.execute(recent))


def _recent_evaluations(connection: Connection) -> Iterator[dict[str, Any]]:
    ended = select(EvaluationRun.tenant_id, EvaluationRun.id.label("run_id")).where(EvaluationRun.status != "cancelled")
    recent = ended.where(EvaluationRun.tenant_id.in_(_LISTENING), EvaluationRun.completed_at > now() - _RECENT)
    return (row._asdict() for row in connection.execute(recent))


def _planned_rounds(connection: Connection) -> Iterator[dict[str, Any]]:
    for tenant_id, channel_id, at in connection.execute(select(Channel.tenant_id, Channel.id, Channel.round_at)):
        if at:
            yield {"tenant_id": tenant_id, "channel_id": channel_id, "at": at.isoformat(), "due_at": at}
