"""Gathers what a run does, and saves it a transaction at a time, for as long as this process holds the run."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.scrubber import Scrubber
from pilothouse.core.database import now
from pilothouse.core.errors import Overloaded
from pilothouse.core.outages import PATIENCE_SECONDS, CommitInDoubt
from pilothouse.core.shielding import shielded
from pilothouse.runs.drafts import Draft
from pilothouse.runs.engine import writes
from pilothouse.runs.engine.activity import Activity
from pilothouse.runs.engine.journal import AnyEntry, CallEnded, Journal, Masked, Turn, generations_in, seal_page
from pilothouse.runs.models import Run, Step

if TYPE_CHECKING:
    from pilothouse.runs.feature import Runs

# What only a watcher needs waits this long, since a quick step's next save carries it for nothing.
WATCHER_DELAY_SECONDS = 0.1


class RunLost(BaseException):
    """The run was cancelled or has passed to another process. No handler of ordinary errors may stop this."""


class Recorder:
    def __init__(self, runs: "Runs", run: Run, journal: Journal) -> None:
        self._runs, self._run, self.journal = runs, run, journal
        self._tenants_scrubber: Scrubber | None = None
        self.refresh_scrubber()
        self.feed = list(run.logs)
        self.cost = run.cost
        self._entries: list[AnyEntry] = []
        self._messages: list[dict[str, Any]] = []
        self._drafts: list[Draft] = []
        # How many entries, messages and drafts were in a save that may or may not have been committed.
        self._in_doubt: tuple[int, int, int] | None = None
        self._saving = asyncio.Lock()
        self._later: asyncio.Task[None] | None = None

    def record(self, entry: AnyEntry) -> None:
        self.journal.add(entry)
        self._entries.append(entry)
        if isinstance(entry, Masked):
            self.scrubber = Scrubber(self.journal.masked, self._tenants_scrubber)

    def refresh_scrubber(self) -> None:
        """May read the database."""
        latest = self._runs.platform.vault.scrubber(self._run.tenant_id)
        if latest is not self._tenants_scrubber:
            self._tenants_scrubber = latest
            self.scrubber = Scrubber(self.journal.masked, latest) if self.journal.masked else latest

    def say(self, role: str, content: str, *, replacing: Draft | None = None, **fields: Any) -> None:
        self._messages.append({"role": role, "content": content, "created_at": now(), **fields})
        self._drafts += [replacing] if replacing else []

    def report(self, entry: Activity) -> None:
        self.feed.append(entry)
        if not self.journal.plan.script:
            self._later = self._later or asyncio.create_task(self._save_later())

    @property
    def has_unsaved_steps(self) -> bool:
        return any(isinstance(entry, Turn | CallEnded) for entry in self._entries)

    async def save(self, also: Callable[[Session], None] | None = None, **changes: Any) -> None:
        """All that was recorded before the call is on disk when it returns.

        It waits out an outage, since what a call returned is nowhere else.
        """
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            try:
                # Shielded, so that a save that has begun keeps the lock until its thread is done.
                return await shielded(self._save(also, changes))
            except Overloaded:
                if time.monotonic() > deadline:
                    raise
                await asyncio.sleep(1)

    async def save_before_acting(self) -> None:
        """A save that took long may have been frozen after its commit, and the run have moved on since."""
        began = time.monotonic()
        await self.save()
        if time.monotonic() - began > self._runs.platform.settings.job_lease.total_seconds() / 2:
            await self.save()

    def close(self) -> None:
        if self._later:
            self._later.cancel()
            self._later = None

    async def _save_later(self) -> None:
        await asyncio.sleep(WATCHER_DELAY_SECONDS)
        self._later = None
        with suppress(RunLost, Overloaded):  # The run's own next save meets the same, and deals with it.
            await shielded(self._save(None, {}))

    async def _save(self, also: Callable[[Session], None] | None, changes: dict[str, Any]) -> None:
        async with self._saving:
            self.close()
            if self._in_doubt:
                if await self._runs.in_worker(self._has_next_page):
                    self.journal.pages += 1
                    self._drop_saved(*self._in_doubt)
                self._in_doubt = None
            entries, messages, drafts = self._entries[:], self._messages[:], self._drafts[:]
            changes = {**self._figures(), **({"starts": 0} if self.has_unsaved_steps else {}), **changes}
            if drafts or "status" in changes:
                changes["draft"] = None
            counts = len(entries), len(messages), len(drafts)
            try:
                held = await self._runs.in_worker(self._write, changes, entries, messages, also)
            except CommitInDoubt:
                self._in_doubt = counts
                raise
            if not held:
                raise RunLost
            self._drop_saved(*counts)

    def _drop_saved(self, entries: int, messages: int, drafts: int) -> None:
        for draft in self._drafts[:drafts]:
            self._runs.drafts.discard(draft)
        del self._entries[:entries], self._messages[:messages], self._drafts[:drafts]

    def _has_next_page(self) -> bool:
        run = self._run
        with self._runs.platform.database.write(run.tenant_id) as session:
            # The lock waits for that commit, if it is still under way.
            session.execute(select(Run.id).where(Run.id == run.id).with_for_update())
            return session.scalar(select(Step.run_id).filter_by(run_id=run.id, number=self.journal.pages)) is not None

    def _figures(self) -> dict[str, Any]:
        generations = generations_in([*self.journal.turns, self.journal.reported])
        figures = {
            "logs": self.feed[:],
            "generations": generations,
            "input_tokens": sum(generation["tokens"]["input"] for generation in generations),
            "output_tokens": sum(generation["tokens"]["output"] for generation in generations),
            "cost": self.cost,
            "duration_ms": self.journal.worked_ns / 1e6,
        }
        if self.journal.plan.declared_as == "pydantic_ai" and self.journal.turns:
            figures["instructions"] = self.journal.turns[0].instructions
        elif reported := self.journal.reported:
            figures |= {"instructions": reported.instructions, "duration_ms": reported.duration_ms}
        return figures

    def _write(
        self,
        changes: dict[str, Any],
        entries: list[AnyEntry],
        messages: list[dict[str, Any]],
        also: Callable[[Session], None] | None,
    ) -> bool:
        platform, run = self._runs.platform, self._run
        self.refresh_scrubber()
        with platform.database.write(run.tenant_id) as session:
            connection = session.connection()
            if not connection.execute(
                writes.UPDATE_HELD_RUN, {"run": run.id, "held_by": run.worker, **changes}
            ).rowcount:
                return False
            if entries:
                sealed = seal_page(platform.vault, run.id, self.journal.pages, entries)
                step = {"tenant_id": run.tenant_id, "run_id": run.id, "number": self.journal.pages, "sealed": sealed}
                connection.execute(writes.INSERT_STEP, step)
            if messages:
                writes.add_to_conversation(connection, run, messages, generations_in(entries))
            if changes.get("status") == "failed":
                writes.note_failure(connection, run)
            if also:
                also(session)
            if not self.journal.plan.script:  # Thousands of replays would keep every open page reloading.
                platform.events.publish(run.tenant_id, "run", run.id, changes.get("status", "running"), session=session)
        self.journal.pages += bool(entries)
        return True
