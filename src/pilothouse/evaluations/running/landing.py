"""Stores a run's results, many to a transaction, for as long as this process holds the run."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from sqlalchemy import insert, select, update
from sqlalchemy.orm import Session

from pilothouse.access.scrubber import scrubbed
from pilothouse.core.database import now, table_of
from pilothouse.core.errors import Overloaded
from pilothouse.core.outages import CommitInDoubt
from pilothouse.core.shielding import shielded
from pilothouse.evaluations.models import Evaluation, EvaluationRun, StoredResult
from pilothouse.evaluations.stored import result_columns
from pilothouse.runs.feature import Runs
from pilothouse.runs.models import NOBODY
from pilothouse.scoring.results import Result

SECONDS_BETWEEN_WRITES, SECONDS_BETWEEN_EVENTS = 0.05, 0.5
LONGEST_SILENCE = 0.5


class LeaseLost(Exception):
    """The run was cancelled or deleted, or has passed to another process."""


class Landing:
    def __init__(self, runs: Runs, run: EvaluationRun) -> None:
        self._runs, self._run, self._platform = runs, run, runs.platform
        self._lease = runs.platform.settings.job_lease
        self._waiting: list[tuple[str, Result]] = []
        self._arrived, self._writing = asyncio.Event(), asyncio.Lock()
        self._announced_at = 0.0
        self._has_news = True
        self._is_in_doubt = False

    def add(self, id: str, result: Result) -> None:
        self._waiting.append((id, result))
        self._arrived.set()

    async def keep_up(self) -> None:
        """It renews the lease too, and ends only by raising."""
        while True:
            with suppress(Overloaded):
                await self.write()
            await asyncio.sleep(SECONDS_BETWEEN_WRITES)
            with suppress(TimeoutError):
                async with asyncio.timeout(min(LONGEST_SILENCE, self._lease.total_seconds() / 4)):
                    await self._arrived.wait()

    async def write(self, also: Callable[[Session], None] | None = None, **changes: Any) -> None:
        # Shielded, so that a write that has begun is counted once, whoever stops waiting for it.
        await shielded(self._write(also, changes))

    async def _write(self, also: Callable[[Session], None] | None, changes: dict[str, Any]) -> None:
        async with self._writing:
            self._arrived.clear()
            if self._is_in_doubt:
                stored = await self._runs.in_worker(self._stored_among, [id for id, _ in self._waiting])
                self._waiting, self._is_in_doubt = [each for each in self._waiting if each[0] not in stored], False
            results = self._waiting[:]
            try:
                await self._runs.in_worker(self._store, results, also, changes)
            except CommitInDoubt:
                self._is_in_doubt = True
                raise
            del self._waiting[: len(results)]

    def _stored_among(self, ids: list[str]) -> set[str]:
        with self._platform.database.write(self._run.tenant_id) as session:
            # The lock waits for the commit in doubt, if it is still under way.
            session.execute(select(EvaluationRun.id).where(EvaluationRun.id == self._run.id).with_for_update())
            return set(session.scalars(select(StoredResult.id).where(StoredResult.id.in_(ids))))

    def _store(
        self, results: list[tuple[str, Result]], also: Callable[[Session], None] | None, changes: dict[str, Any]
    ) -> None:
        run, scrubber = self._run, self._platform.vault.scrubber(self._run.tenant_id)
        own = {"tenant_id": run.tenant_id, "run_id": run.id, "overruling": None, "created_at": now()}
        own |= {"replayed_at": own["created_at"], "actor_id": run.actor_id or NOBODY}
        rows = [own | {"id": id} | scrubbed(result_columns(result), scrubber) for id, result in results]
        held = update(EvaluationRun).where(EvaluationRun.id == run.id, EvaluationRun.worker == run.worker)
        values = {"due_at": now() + self._lease, "landed_results": EvaluationRun.landed_results + len(rows)}
        # A mere renewal is no change to those who cache the run's figures.
        values |= changes if rows or changes else {"updated_at": EvaluationRun.updated_at}
        with self._platform.database.write(run.tenant_id) as session:
            if session.scalar(held.values(values).returning(EvaluationRun.id)) is None:
                raise LeaseLost
            if rows:
                agent_id = select(Evaluation.agent_id).where(Evaluation.id == run.evaluation_id).scalar_subquery()
                session.connection().execute(insert(table_of(StoredResult)).values(agent_id=agent_id), rows)
            if also:
                also(session)
            self._announce(session, bool(rows), changes.get("status"))

    def _announce(self, session: Session, has_landed: bool, status: str | None) -> None:
        self._has_news |= has_landed
        if status or (self._has_news and time.monotonic() - self._announced_at > SECONDS_BETWEEN_EVENTS):
            self._has_news, self._announced_at = False, time.monotonic()
            run = self._run
            self._platform.events.publish(run.tenant_id, "evaluation_run", run.id, status or "running", session=session)
