from functools import partial

from pilothouse.alerts.causes import tell_of_evaluation, tell_of_requests
from pilothouse.alerts.delivering import run_round
from pilothouse.alerts.outbox import ROUND_JOB
from pilothouse.alerts.thresholds.checking import check_all_alerts
from pilothouse.core.notices import EVALUATION_JOB, REQUESTS_JOB
from pilothouse.evaluations.feature import Evaluations

# Late in each minute, when the window's last bucket is nearly whole.
CHECKS = "55 * * * * *"


def register_alert_jobs(evaluations: Evaluations) -> None:
    platform, jobs = evaluations.platform, evaluations.platform.jobs
    jobs.register(REQUESTS_JOB, lambda tenant_id, job: tell_of_requests(platform, tenant_id, **job))
    jobs.register(EVALUATION_JOB, lambda tenant_id, job: tell_of_evaluation(evaluations, tenant_id, **job))
    jobs.register(ROUND_JOB, lambda tenant_id, job: run_round(platform, tenant_id, **job), is_long=True)
    jobs.schedule("alerts.check", CHECKS, partial(check_all_alerts, evaluations.traces))
