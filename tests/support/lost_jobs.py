"""Loses every job as it is made, so that work gets done only if the console finds it again in its other tables."""

from sqlalchemy import delete

from pilothouse.core.job_recovery import WITNESS
from pilothouse.core.job_worker import Worker
from pilothouse.core.jobs import Jobs
from pilothouse.core.models import Job


def lose_jobs(monkeypatch, *names):
    enqueue_at, renew_leases = Jobs.enqueue_at, Worker._renew_leases

    def lose(jobs, session, due_at, name, /, **arguments):
        if name in names:
            session.connection().execute(delete(Job).where(Job.id == WITNESS))
        else:
            enqueue_at(jobs, session, due_at, name, **arguments)

    def check_each_round(worker):
        worker._check_table(False)
        renew_leases(worker)

    monkeypatch.setattr(Jobs, "enqueue_at", lose)
    monkeypatch.setattr(Worker, "_renew_leases", check_each_round)
