"""The work that waits, across all tenants and processes."""

from typing import NamedTuple

from sqlalchemy import func, select

from pilothouse.core.database import Database, now
from pilothouse.core.models import Job
from pilothouse.runs.models import InputRequest, Run


class Backlog(NamedTuple):
    runs_due: int
    jobs_due: int
    longest_wait: float
    jobs_given_up: int
    requests_pending: int


def read_backlog(database: Database) -> Backlog:
    moment = now()
    with database.across_tenants() as connection:
        runs, first_run = connection.execute(
            select(func.count(), func.min(Run.due_at)).where(Run.due_at <= moment)
        ).one()
        jobs, first_job = connection.execute(
            select(func.count(), func.min(Job.due_at)).where(Job.due_at <= moment)
        ).one()
        given_up = connection.scalar(select(func.count()).where(Job.due_at.is_(None)))
        pending = connection.scalar(select(func.count()).where(InputRequest.status == "pending"))
    longest_wait = moment - min(first_run or moment, first_job or moment)
    return Backlog(runs, jobs, longest_wait.total_seconds(), given_up or 0, pending or 0)
