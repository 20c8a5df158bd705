from functools import partial

from pilothouse.core.database import NO_TENANT
from pilothouse.traces.feature import Traces
from pilothouse.upkeep.retention.applying import RETENTION_JOB, apply_retention
from pilothouse.upkeep.retention.limits import operator_has_limits


def start_retention(traces: Traces) -> None:
    platform = traces.platform
    platform.jobs.register(
        RETENTION_JOB, lambda tenant_id, _: apply_retention(traces, tenant_id, is_job=True), is_long=True
    )
    platform.jobs.schedule("upkeep.retention_round", "*/10 * * * *", partial(apply_retention, traces))
    if operator_has_limits(platform):  # They may be new with this start.
        with platform.database.write(NO_TENANT) as session:
            platform.jobs.enqueue(session, RETENTION_JOB)
