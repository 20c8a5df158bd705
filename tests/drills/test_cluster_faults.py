"""Two servers and a worker on a PostgreSQL of their own, under load, meet one fault after another."""

import time
from contextlib import contextmanager

import pytest
from sqlalchemy import delete, select

from pilothouse.core.models import Job
from tests.drills.ground import drill_ground
from tests.drills.load import Load
from tests.drills.reckoning import Reckoning
from tests.support.postgres import Postgres
from tests.support.processes import wait_for

pytestmark = pytest.mark.slow

LONGER_THAN_A_LEASE = 6


@pytest.fixture(scope="module")
def own_postgres():
    server = Postgres()
    yield server
    server.stop()


@pytest.fixture(scope="module")
def ground(own_postgres, tmp_path_factory):
    folder = tmp_path_factory.mktemp("drills")
    with drill_ground(folder, own_postgres.new_database(), folder) as ground:
        yield ground


@pytest.fixture
def drill(ground, report):
    @contextmanager
    def under_load(name):
        with Load(ground) as load:
            load.wait_for_progress(1)
            yield load
            load.wait_for_progress()
        load.row = report(Reckoning(load).row(name))

    return under_load


def until_in_a_call(ground, process):
    before, pid = len(ground.noted("effects")), str(process.process.pid)
    wait_for(lambda: any(line[-1] == pid for line in ground.noted("effects")[before:]), 120)


@pytest.mark.parametrize("kind", ["server", "worker"])
def test_kill_9(ground, drill, kind):
    victim = getattr(ground.cluster, f"{kind}s")[0]
    with drill(f"kill -9 of a {kind}"):
        until_in_a_call(ground, victim)
        victim.kill()
        victim.restart()


def test_a_restart_of_postgresql(ground, drill, own_postgres):
    with drill("a restart of PostgreSQL") as load:
        until_in_a_call(ground, ground.cluster.servers[0])
        own_postgres.halt("immediate")
        time.sleep(LONGER_THAN_A_LEASE)
        own_postgres.start()
    assert load.row["refused"]


def test_connections_that_die_as_they_commit(ground, drill):
    with drill("connections that die as they commit"):
        (order := ground.notes / "lose-replies").touch()
        try:
            wait_for(lambda: len(ground.noted("replies-lost")) >= 60, 120)
        finally:
            order.unlink()


@pytest.mark.parametrize(
    ("order", "logged"),
    [("freeze-in-a-job", "has passed to another process"), ("freeze-holding-locks", "held a lock and did not move")],
)
def test_a_frozen_worker(ground, drill, order, logged):
    [worker] = ground.cluster.workers
    with drill(f"a worker {order.replace('freeze', 'frozen').replace('-', ' ')}") as load:
        before = len(ground.noted("frozen"))
        until_in_a_call(ground, worker)
        (ground.notes / f"{order}-{worker.process.pid}").touch()
        try:
            chore_id, _ = wait_for(lambda: ground.noted("frozen")[before:], 120)[0]
            wait_for(lambda: chore_id not in [each.get("id") for each in jobs(ground).values()], 120)
            load.wait_for_progress()
        finally:
            worker.thaw()
        until_in_a_call(ground, worker)
    assert any(logged in process.output for process in ground.processes)


def test_the_loss_of_the_jobs_table(ground, drill):
    schedules = {id for id, arguments in jobs(ground).items() if "cron" in arguments}
    with drill("the loss of every job and schedule") as load:
        with ground.platform.database.across_tenants(write=True) as connection:
            connection.execute(delete(Job))
        wait_for(lambda: schedules <= jobs(ground).keys())
    assert schedules
    assert load.ledger.chores


def test_a_clock_that_is_an_hour_ahead(ground, drill):
    worker = ground.cluster.add("worker", env={"CLOCK_AHEAD": 3600})
    with drill("a worker whose clock is an hour ahead") as load:
        until_in_a_call(ground, worker)
    ground.cluster.workers.pop().stop()
    # By its own clock every other process's lease has ended, and it would cut off most calls.
    assert load.row["cut_off"] < len(load.ledger.runs) / 5


def jobs(ground):
    with ground.platform.database.across_tenants() as connection:
        return dict(connection.execute(select(Job.id, Job.arguments)).all())
