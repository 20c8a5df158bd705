"""This process's share of the evaluations' runs. Each is held by a lease, so a dead process's runs fall due again."""

import asyncio
import logging
from contextlib import suppress
from contextvars import Context
from typing import Any

from sqlalchemy import select

from pilothouse.core.database import new_id, now
from pilothouse.core.errors import Overloaded
from pilothouse.evaluations.feature import Evaluations
from pilothouse.evaluations.models import Evaluation, EvaluationRun
from pilothouse.evaluations.running.closing import close_run, ending
from pilothouse.evaluations.running.landing import LeaseLost
from pilothouse.evaluations.running.work import Work
from pilothouse.runs.engine.actor import NOT_AT_HAND

logger = logging.getLogger(__name__)

SECONDS_BETWEEN_LOOKS = 1.0
CUT_OFF = "The server stopped while this run was being scored. Run it again."


class Runner:
    def __init__(self, evaluations: Evaluations) -> None:
        self._evaluations, self._platform, self._runs = evaluations, evaluations.platform, evaluations.runs
        self._loop = self._runs.loop.loop
        self._held: dict[asyncio.Task[None], Work] = {}
        self._looking: asyncio.Task[None] | None = None

    def start(self) -> None:
        if self._platform.settings.takes_work:
            self._loop.call_soon_threadsafe(self._start_looking, context=Context())

    def lease(self) -> dict[str, Any]:
        if not self._platform.settings.takes_work:
            return {"worker": None, "due_at": now()}
        return {"worker": new_id(), "due_at": now() + self._platform.settings.job_lease}

    def launch(self, run: EvaluationRun, actor: Any = NOT_AT_HAND) -> None:
        """From any thread."""
        if run.worker:
            self._loop.call_soon_threadsafe(self._launch, run, actor, context=Context())

    def stop_working_on(self, run_id: str) -> None:
        """It returns once no further replay can start here."""
        self._runs.loop.wait_for(self._stop([task for task, work in self._held.copy().items() if work.id == run_id]))

    def close(self) -> None:
        self._runs.loop.wait_for(self._hand_on())

    def _start_looking(self) -> None:
        self._looking = asyncio.create_task(self._keep_looking())

    def _launch(self, run: EvaluationRun, actor: Any) -> None:
        work = Work(self._evaluations, run, actor)
        task = asyncio.create_task(work.carry())
        self._held[task] = work
        task.add_done_callback(self._held.pop)

    async def _stop(self, tasks: list[asyncio.Task[None]]) -> None:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _hand_on(self) -> None:
        held = dict(self._held)
        await self._stop([*held, *filter(None, [self._looking])])
        for work in held.values():
            with suppress(LeaseLost, Overloaded):
                await work.hand_on()

    async def _keep_looking(self) -> None:
        while True:
            await asyncio.sleep(SECONDS_BETWEEN_LOOKS)
            try:
                for run in await self._runs.in_worker(self._take_due_runs):
                    self._launch(run, NOT_AT_HAND)
            except Overloaded:
                pass
            except Exception:
                logger.exception("Cannot take up the evaluations' runs.")

    def _take_due_runs(self) -> list[EvaluationRun]:
        due = select(EvaluationRun.tenant_id, EvaluationRun.id).where(EvaluationRun.due_at <= now())
        if self._platform.database.has_just_returned(self._platform.settings.job_lease):
            due = due.where(EvaluationRun.worker.is_(None))
        with self._platform.database.across_tenants() as connection:
            rows = connection.execute(due).all()
        return [run for tenant_id, run_id in rows if (run := self._take(tenant_id, run_id))]

    def _take(self, tenant_id: str, run_id: str) -> EvaluationRun | None:
        still_due = select(EvaluationRun).where(EvaluationRun.id == run_id, EvaluationRun.due_at <= now())
        with self._platform.database.write(tenant_id) as session:
            if (run := session.scalar(still_due.with_for_update())) is None:
                return None
            is_sampling = session.get_one(Evaluation, run.evaluation_id).kind == "sampling"
            for column, value in (ending("failed", CUT_OFF, "process_died") if is_sampling else self.lease()).items():
                setattr(run, column, value)
            if is_sampling:
                close_run(self._evaluations, session, run.id)
        return None if is_sampling else run
