"""What sets live scoring off: a trace's arrival, and a process's start."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from sqlalchemy import Connection, select

from pilothouse.evaluations.live.models import LiveRule
from pilothouse.evaluations.live.picking import CATCH_UP_JOB, ROUND_JOB, catch_up, pick_arrivals
from pilothouse.evaluations.live.rounds import run_round
from pilothouse.runs.feature import Runs
from pilothouse.traces.store.interface import micros


def start_live_scoring(runs: Runs) -> None:
    """Before the jobs start. A server that only takes traces picks them, and leaves the scoring to the others."""
    platform = runs.platform
    runs.traces.announcer.listeners.append(partial(pick_arrivals, platform))
    rules = select(LiveRule.tenant_id, LiveRule.id.label("rule_id")).filter_by(paused=False)
    platform.jobs.recover(CATCH_UP_JOB, rules)
    platform.jobs.recover(ROUND_JOB, _planned_rounds)
    if platform.settings.traces_only:
        return
    platform.jobs.register(ROUND_JOB, lambda tenant_id, job: run_round(runs, tenant_id, **job))
    platform.jobs.register(CATCH_UP_JOB, lambda tenant_id, job: catch_up(runs.traces, tenant_id, **job))
    with platform.database.across_tenants() as connection:
        active = connection.execute(rules).all()
    for tenant_id, rule_id in active:
        with platform.database.write(tenant_id) as session:
            platform.jobs.enqueue(session, CATCH_UP_JOB, rule_id=rule_id)


def _planned_rounds(connection: Connection) -> Iterator[dict[str, Any]]:
    planned = select(LiveRule.tenant_id, LiveRule.id, LiveRule.round_at)
    for tenant_id, rule_id, at in connection.execute(planned):
        if at:
            yield {"tenant_id": tenant_id, "rule_id": rule_id, "at_us": micros(at), "due_at": at}
