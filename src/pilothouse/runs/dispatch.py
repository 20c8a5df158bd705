"""This process's share of the runs. It holds each by a lease, so a dead process's runs fall due again."""

import logging
import threading
import time
from collections.abc import Sequence
from concurrent.futures import wait
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from sqlalchemy import select, update

from pilothouse.core.database import new_id, now
from pilothouse.core.errors import NotFound, Overloaded
from pilothouse.runs.ending import close_books, expire_requests, stop_run
from pilothouse.runs.engine.actor import NOT_AT_HAND
from pilothouse.runs.engine.execution import Execution
from pilothouse.runs.engine.journal import Journal, read_journal
from pilothouse.runs.models import UNFINISHED, InputRequest, Run

if TYPE_CHECKING:
    from pilothouse.runs.feature import Runs

logger = logging.getLogger(__name__)

RUNS_AT_ONCE = 500
MOST_STARTS = 5
BUSY_SECONDS, IDLE_SECONDS = 0.25, 1.0
STOP_SECONDS = 5.0
EXPIRED_IN_A_ROUND = 50


class Dispatcher:
    def __init__(self, runs: "Runs") -> None:
        self._runs, self._database = runs, runs.platform.database
        self._lease = runs.platform.settings.job_lease
        self._takes_work = runs.platform.settings.takes_work
        # On PostgreSQL a server may be leaving its runs to this process, with someone waiting for the first word.
        self._idle_seconds = BUSY_SECONDS if self._takes_work and not self._database.is_sqlite else IDLE_SECONDS
        self.executions: dict[str, Execution] = {}
        self._renewed_at = 0.0
        self._shared_drafts: dict[str, str] = {}
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_going, name="pilothouse-dispatch", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def require_room(self) -> None:
        if len(self.executions) >= RUNS_AT_ONCE:
            raise Overloaded(f"{RUNS_AT_ONCE} runs are under way on this server. Try again shortly.", retry_after=2)

    def claim(self, needs: Sequence[str]) -> dict[str, Any]:
        """The columns of a run that is ready to go on: held by this process if it can take it, else due for any."""
        if not self._takes_work or self._runs.declarations.lacks(needs) or self._stopping.is_set():
            return {"status": "pending", "worker": None, "due_at": now()}
        return {"status": "running", "worker": new_id(), "due_at": now() + self._lease}

    def make_due(self, run: Run) -> None:
        """For a locked run that no longer waits for an answer. It stays still while a person has its browser."""
        ready = {"status": "running"} if run.intervention == "paused" else self.claim(run.needs)
        for column, value in ready.items():
            setattr(run, column, value)

    def interrupt(self, run_id: str) -> None:
        if execution := self.executions.get(run_id):
            execution.interrupt()

    def launch(self, run: Run, journal: Journal, actor: Any = NOT_AT_HAND) -> None:
        self.stop_working_on(run.id)
        execution = self.executions[run.id] = Execution(self._runs, run, journal, actor)
        execution.done.add_done_callback(lambda _: self._forget(execution))
        execution.start()

    def resume(self, run: Run) -> None:
        with self._database.read(run.tenant_id) as session:
            journal = read_journal(self._runs.platform.vault, session, run.id)
        if journal:
            self.launch(run, journal)

    def stop_working_on(self, run_id: str) -> None:
        if execution := self.executions.get(run_id):
            execution.stop()

    def close(self) -> None:
        """Lets calls that change something finish, and hands every run on at once."""
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join(STOP_SECONDS)
        held, deadline = list(self.executions.values()), time.monotonic() + STOP_SECONDS
        for execution in held:
            execution.wind_down()
        wait([execution.done for execution in held if not execution.is_stranded], deadline - time.monotonic())
        for execution in held:
            execution.stop()
        wait([execution.done for execution in held if not execution.is_stranded], 1)
        if held:
            with suppress(Overloaded), self._database.across_tenants(write=True) as connection:
                connection.execute(update(Run).where(_held(held)).values(worker=None, due_at=now(), draft=None))

    def _forget(self, execution: Execution) -> None:
        if self.executions.get(execution.run.id) is execution:
            del self.executions[execution.run.id]

    def _keep_going(self) -> None:
        failing, next_search = False, 0.0
        while not self._stopping.is_set():
            try:
                self._tend_own_runs()
                self._runs.drafts.look_at_others(self.executions)
                if self._takes_work and time.monotonic() >= next_search:
                    next_search = time.monotonic() + self._idle_seconds * 0.9
                    self._take_due_runs()
                    self._expire_requests()
                failing = False
            except Exception:
                if not failing:
                    logger.exception("Cannot look after the runs. Trying again every second.")
                failing = True
            busy = self.executions or self._runs.drafts.viewers
            self._stopping.wait(min(BUSY_SECONDS if busy else self._idle_seconds, self._lease.total_seconds() / 4))

    def _tend_own_runs(self) -> None:
        """Notices what another process has cancelled or interrupted, renews the leases, and shares the drafts."""
        for execution in [each for each in list(self.executions.values()) if each.is_stranded]:
            self._forget(execution)
        if not (executions := list(self.executions.values())):
            return
        with self._database.across_tenants() as connection:
            still_held = dict(connection.execute(select(Run.worker, Run.intervention).where(_held(executions))).all())
        for execution in executions:
            if execution.run.worker not in still_held:
                execution.stop()
            elif still_held[execution.run.worker] == "requested":
                execution.interrupt()
        drafts = {run_id: draft.text() for run_id, draft in self._runs.drafts.own.copy().items()}
        changed = [
            each for each in executions if drafts.get(each.run.id, "") != self._shared_drafts.get(each.run.id, "")
        ]
        renew = time.monotonic() - self._renewed_at > self._lease.total_seconds() / 4
        if renew or changed:
            with self._database.across_tenants(write=True) as connection:
                connection.execute(update(Run).where(_held(executions)).values(due_at=now() + self._lease))
                for execution in changed:
                    connection.execute(update(Run).where(_held([execution])).values(draft=drafts.get(execution.run.id)))
            self._renewed_at = time.monotonic()
        self._shared_drafts = drafts

    def _take_due_runs(self) -> None:
        due = select(Run.id, Run.tenant_id, Run.status, Run.needs).where(Run.due_at <= now()).order_by(Run.due_at)
        if self._database.has_just_returned(self._lease):
            due = due.where(Run.worker.is_(None))
        with self._database.across_tenants() as connection:
            rows = connection.execute(due).all()
        for run_id, tenant_id, status, needs in rows:
            if run_id in self.executions or len(self.executions) >= RUNS_AT_ONCE or self._stopping.is_set():
                continue
            if status not in UNFINISHED or not self._runs.declarations.lacks(needs):
                self._take(tenant_id, run_id)
                if time.monotonic() - self._renewed_at > self._lease.total_seconds() / 2:
                    self._tend_own_runs()

    def _take(self, tenant_id: str, run_id: str) -> None:
        with self._database.write(tenant_id) as session:
            run = session.scalar(select(Run).where(Run.id == run_id, Run.due_at <= now()).with_for_update())
            if run is None:
                return
            run.starts, run.due_at = run.starts + 1, now() + self._lease
            if run.status in UNFINISHED:
                run.status, run.worker, run.draft, run.started_at = "running", new_id(), None, run.started_at or now()
                self._runs.platform.events.publish(tenant_id, "run", run.id, run.status, session=session)
        if run.status not in UNFINISHED:
            close_books(self._runs, run)
        elif run.starts > MOST_STARTS:
            message = f"The run was cut off {MOST_STARTS} times at the same step. The server's log says why."
            stop_run(self._runs, tenant_id, run_id, "failed", message, "process_died")
        else:
            self.resume(run)

    def _expire_requests(self) -> None:
        overdue = select(InputRequest.tenant_id, InputRequest.run_id).where(
            InputRequest.status == "pending", InputRequest.expires_at <= now()
        )
        with self._database.across_tenants() as connection:
            rows = connection.execute(overdue.limit(EXPIRED_IN_A_ROUND)).all()
        for tenant_id, run_id in set(rows):
            with suppress(NotFound):
                expire_requests(self._runs, tenant_id, run_id)


def _held(executions: Sequence[Execution]) -> Any:
    ids, workers = [each.run.id for each in executions], [each.run.worker for each in executions]
    return Run.id.in_(ids) & Run.worker.in_(workers)
