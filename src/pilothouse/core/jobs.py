"""Durable jobs. A job is a row written with its cause, and runs at least once, so a handler must bear a repeat.

Once a job has passed to another process, its first handler can commit nothing more.
"""

import logging
import os
import threading
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, select, update
from sqlalchemy.orm import Session

from pilothouse.core.database import NO_TENANT, Database, after_commit, fenced, now
from pilothouse.core.engines import take_turn
from pilothouse.core.errors import Overloaded
from pilothouse.core.job_recovery import WITNESS, Finder, find_lost_jobs
from pilothouse.core.job_worker import Lane, Worker
from pilothouse.core.models import Job
from pilothouse.core.outages import patiently
from pilothouse.core.settings import Settings

logger = logging.getLogger(__name__)

Handler = Callable[[str, dict[str, Any]], None]

MOST_STARTS = 8
JOBS_AT_ONCE, LONG_JOBS_AT_ONCE = 4, 32
AFTER_AN_OUTAGE = timedelta(seconds=5)


class JobMoved(BaseException):
    """The job is no longer this process's. No handler of ordinary errors may stop this."""


class Jobs:
    def __init__(self, database: Database, settings: Settings) -> None:
        self._database = database
        self._settings = settings
        self._handlers: dict[str, Handler] = {}
        self._long: set[str] = set()
        self._crons: dict[str, str] = {}
        self._finders: dict[str, Finder] = {}
        self._workers: dict[int, Worker] = {}  # By process id, since threads do not follow a fork.

    def register(self, name: str, handler: Handler, *, is_long: bool = False) -> None:
        """`handler(tenant_id, arguments)`. A process takes only the jobs that it has a handler for.

        A long job spends minutes waiting for something else, and takes no place from the others.
        """
        self._handlers[name] = handler
        if is_long:
            self._long.add(name)

    def recover(self, name: str, finder: Finder) -> None:
        """How to find the jobs that are owed, in all tenants, should the jobs table be lost.

        Each row has `tenant_id`, `due_at` if it likes, and the job's arguments, of which the first names its subject.
        """
        self._finders[name] = finder

    def schedule(self, name: str, cron: str, handler: Callable[[], None]) -> None:
        """Runs on one process at each time, in UTC. Times that pass while nothing is up make one run."""
        self._handlers[name] = lambda _tenant, _arguments: handler()
        self._crons[name] = cron

    def enqueue(self, session: Session, name: str, /, **arguments: Any) -> None:
        """The job exists only if the session commits. Pass ids, not content."""
        self.enqueue_at(session, now(), name, **arguments)

    def enqueue_at(self, session: Session, due_at: datetime, name: str, /, **arguments: Any) -> None:
        session.add(Job(name=name, arguments=arguments, due_at=due_at))
        if worker := self._workers.get(os.getpid()):
            after_commit(session, worker.wake)

    def start(self) -> None:
        """Takes jobs in this process from now on. Register every handler first."""
        lanes = [Lane(self._handlers.keys() - self._long, JOBS_AT_ONCE), Lane(self._long, LONG_JOBS_AT_ONCE)]
        worker = Worker(self._database, self._perform, lanes, self._settings.job_lease, self._check_table)
        if self._workers.setdefault(os.getpid(), worker) is worker:
            threading.Thread(target=worker.run, name="pilothouse-jobs", daemon=True).start()

    def close(self) -> None:
        if worker := self._workers.pop(os.getpid(), None):
            worker.stop()

    def _check_table(self, is_first: bool) -> None:
        standing = [WITNESS, *self._crons]
        with self._database.across_tenants() as connection:
            present = connection.scalars(select(Job.id).where(Job.id.in_(standing))).all()
        if WITNESS not in present and (found := find_lost_jobs(self._database, self._finders)):
            logger.warning("The jobs table had lost its rows. %d jobs were made again from the other tables.", found)
        if is_first or len(present) < len(standing):
            self._plan_schedules()

    def _plan_schedules(self) -> None:
        with self._database.write(NO_TENANT) as session:
            take_turn(session.connection(), "schedules")
            for name, cron in self._crons.items():
                job = session.get(Job, name) or Job(id=name, name=name)
                if job.arguments != {"cron": cron}:
                    job.arguments, job.due_at = {"cron": cron}, _next_time(cron)
                    session.add(job)

    def _perform(self, job_id: str, worker_id: str) -> None:
        this_try = (Job.id == job_id) & (Job.worker == worker_id)
        with self._database.across_tenants() as connection:
            job = connection.execute(select(Job.__table__).where(this_try)).first()
        if job is None:
            return
        retry: dict[str, Any] | None = None
        try:
            if job.starts > MOST_STARTS:
                raise RuntimeError("Its process died every time that it ran.")
            with fenced(partial(_require_held, this_try)):
                self._handlers[job.name](job.tenant_id, job.arguments)
        except JobMoved:
            logger.warning("The job %s (%s) has passed to another process, and was stopped here.", job.name, job.id)
            return
        except Overloaded as trouble:  # Not the job's fault, so it costs no try.
            logger.warning("The job %s (%s) is held up. %s", job.name, job.id, trouble.message)
            retry = {"due_at": now() + AFTER_AN_OUTAGE, "starts": job.starts - 1}
        except Exception:
            logger.exception("The job %s (%s) failed on try %d of %d.", job.name, job.id, job.starts, MOST_STARTS)
            retry = {"due_at": now() + timedelta(seconds=4 ** (job.starts - 1)) if job.starts < MOST_STARTS else None}
        if job.name in self._crons:
            retry = {"due_at": _next_time(self._crons[job.name]), "starts": 0}
        patiently(self._let_go, this_try, retry)

    def _let_go(self, this_try: ColumnElement[bool], retry: dict[str, Any] | None) -> None:
        change = update(Job).values(worker=None, **retry) if retry else delete(Job)
        with self._database.across_tenants(write=True) as connection:
            connection.execute(change.where(this_try))


def _require_held(this_try: ColumnElement[bool], connection: Connection) -> None:
    """The lock keeps anyone from taking the job between this and the commit."""
    if connection.scalar(select(Job.id).where(this_try).with_for_update(read=True)) is None:
        raise JobMoved


def _next_time(cron: str) -> datetime:
    from croniter import croniter

    return croniter(cron, now(), second_at_beginning=True).get_next(datetime)
