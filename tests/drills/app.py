"""The drills' console. Its tools and its job leave marks that can be counted, and files in NOTES make it misbehave."""

import os
import random
import signal
import time
from contextlib import suppress
from pathlib import Path

import psycopg
from sqlalchemy import select, update

from pilothouse import KeysOnly, Pilothouse
from pilothouse.core.engines import take_turn
from tests.drills.chores import CHORE_JOB, CHORES

NOTES = Path(os.environ["NOTES"])
WORK_SECONDS = 0.4  # Long enough for a fault to land in the middle.

if ahead := float(os.environ.get("CLOCK_AHEAD", "0")):
    real_time = time.time
    time.time = lambda: real_time() + ahead

console = Pilothouse(auth=KeysOnly())
database = console.platform.database


def note(name, *words):
    with (NOTES / name).open("a") as file:
        file.write(" ".join(map(str, [*words, os.getpid()])) + "\n")


def act(what, token):
    note("effects", what, token)
    time.sleep(WORK_SECONDS)
    return "done"


@console.tool
def notify(token: str):
    return act("notify", token)


@console.tool(approval=True)
def refund(token: str):
    return act("refund", token)


@console.tool(read_only=True)
def look(token: str):
    return "done"


def is_told_to(order):
    """True once."""
    with suppress(FileNotFoundError):
        (NOTES / f"{order}-{os.getpid()}").unlink()
        return True
    return False


def freeze(job):
    note("frozen", job["id"])
    os.kill(os.getpid(), signal.SIGSTOP)
    time.sleep(0.1)


def chore(tenant_id, job):
    """It looks only as it begins, so nothing but the fence keeps a stale worker from doing it again."""
    own = CHORES.c.id == job["id"]
    with database.across_tenants() as connection:
        if connection.scalar(select(CHORES.c.times_done).where(own)):
            return
    time.sleep(WORK_SECONDS)
    if is_told_to("freeze-in-a-job"):
        freeze(job)
    with database.across_tenants(write=True) as connection:
        connection.execute(update(CHORES).where(own).values(times_done=CHORES.c.times_done + 1))
        if is_told_to("freeze-holding-locks"):
            # Every run needs the first lock, and all ingest the second. One session is idle, and one in a COPY.
            take_turn(connection, f"events:{tenant_id}")
            copying = connection.connection.cursor().copy(f"COPY {CHORES.name} FROM STDIN")
            with copying, console.traces.store._connections.write():
                freeze(job)


def commit_and_lose_the_reply(connection, commit=psycopg.Connection.commit):
    commit(connection)
    if (NOTES / "lose-replies").exists() and random.random() < 0.1:
        note("replies-lost")
        connection.pgconn.finish()
        raise psycopg.OperationalError("server closed the connection unexpectedly")


psycopg.Connection.commit = commit_and_lose_the_reply
console.add_agent("Clerk", model="gpt-4o-mini", tools=[notify, refund])
console.add_agent("Reader", model="gpt-4o-mini", tools=[look])
console.platform.jobs.register(CHORE_JOB, chore)
console.platform.jobs.recover(CHORE_JOB, select(CHORES.c.tenant_id, CHORES.c.id).where(CHORES.c.times_done == 0))
