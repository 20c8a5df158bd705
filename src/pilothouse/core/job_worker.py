"""One process's share of the jobs. It holds each by a lease, so a dead worker's jobs fall due again."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import select, update

from pilothouse.core.database import Database, new_id, now
from pilothouse.core.memory import give_back_free_memory
from pilothouse.core.models import Job

logger = logging.getLogger(__name__)

POLL_SECONDS = 1.0
STOP_SECONDS = 5.0
LARGE_JOB_CPU_SECONDS = 0.2


class Lane(NamedTuple):
    names: set[str]
    at_once: int


class Worker:
    def __init__(
        self,
        database: Database,
        perform: Callable[[str, str], None],
        lanes: list[Lane],
        lease: timedelta,
        check_table: Callable[[bool], None],
    ) -> None:
        self._id = new_id()
        self._database = database
        self._perform = perform
        self._lanes = lanes
        self._lease = lease
        self._check_table = check_table
        self._running: dict[str, tuple[Lane, threading.Thread]] = {}
        self._woken = threading.Event()
        self._stopping = False

    def run(self) -> None:
        failing, next_check = False, 0.0
        while not self._stopping:
            self._woken.clear()
            try:
                self._renew_leases()
                if time.monotonic() >= next_check:
                    self._check_table(not next_check)
                    next_check = time.monotonic() + self._lease.total_seconds()
                for lane in self._lanes:
                    self._start_due_jobs(lane)
                failing = False
            except Exception:
                if not failing:
                    logger.exception("Cannot read the jobs. Trying again every second.")
                failing = True
            self._woken.wait(min(POLL_SECONDS, self._lease.total_seconds() / 4))

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        """Gives running jobs a moment. One that is cut off runs again when its lease ends."""
        self._stopping = True
        self.wake()
        deadline = time.monotonic() + STOP_SECONDS
        for _, thread in self._running.copy().values():
            if thread.is_alive():
                thread.join(max(0, deadline - time.monotonic()))

    def _renew_leases(self) -> None:
        if running := list(self._running):
            held = Job.id.in_(running) & (Job.worker == self._id)
            with self._database.across_tenants(write=True) as connection:
                connection.execute(update(Job).where(held).values(due_at=now() + self._lease))

    def _start_due_jobs(self, lane: Lane) -> None:
        room = lane.at_once - sum(its is lane for its, _ in self._running.copy().values())
        due = (Job.due_at <= now()) & Job.name.in_(lane.names) & Job.id.not_in(list(self._running))
        if self._database.has_just_returned(self._lease):
            due &= Job.worker.is_(None)
        oldest = select(Job.id).where(due).order_by(Job.due_at)
        with self._database.across_tenants() as connection:
            job_ids = connection.scalars(oldest.limit(room)).all()
        for job_id in job_ids:
            take = update(Job).where(due, Job.id == job_id)
            take = take.values(worker=self._id, due_at=now() + self._lease, starts=Job.starts + 1)
            with self._database.across_tenants(write=True) as connection:
                won = connection.execute(take).rowcount == 1
            if won:
                thread = threading.Thread(target=self._run_job, args=[job_id], name="pilothouse-job", daemon=True)
                self._running[job_id] = lane, thread
                thread.start()
            else:
                self.wake()

    def _run_job(self, job_id: str) -> None:
        try:
            self._perform(job_id, self._id)
        except Exception:
            logger.exception("The job %s could not be run. It is tried again when its lease ends.", job_id)
        finally:
            del self._running[job_id]
            self.wake()
        if time.thread_time() > LARGE_JOB_CPU_SECONDS:
            give_back_free_memory()
