"""For callers that want a run's result."""

import asyncio
from datetime import timedelta
from typing import TYPE_CHECKING

from sqlalchemy import select

from pilothouse.core.database import now
from pilothouse.runs.models import Run

if TYPE_CHECKING:
    from pilothouse.runs.feature import Runs

POLL_SECONDS = 0.2
# By then every process has had its look at the run.
UNCLAIMED = timedelta(seconds=3)


async def until_settled(runs: "Runs", tenant_id: str, run_id: str) -> None:
    """Until the run has ended or paused, or no process has what it needs. Leaving early does not stop the run."""
    while True:
        if execution := runs.dispatcher.executions.get(run_id):
            await asyncio.shield(asyncio.wrap_future(execution.done))
            if execution.has_settled:
                return
        if not await runs.in_worker(_is_under_way, runs, tenant_id, run_id):
            return
        await asyncio.sleep(POLL_SECONDS)


def _is_under_way(runs: "Runs", tenant_id: str, run_id: str) -> bool:
    with runs.platform.database.read(tenant_id) as session:
        run = session.execute(select(Run.status, Run.due_at).where(Run.id == run_id)).first()
    return run is not None and run.status in ("pending", "running") and (run.due_at or now()) > now() - UNCLAIMED
