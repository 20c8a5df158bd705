import time

import pytest
from sqlalchemy import select

from pilothouse import KeysOnly, Members
from pilothouse.core.models import Job
from tests.support.members import add_member
from tests.support.processes import wait_for
from tests.support.tenants import SECRET_KEY


@pytest.fixture
def platform(new_console, database_url, tmp_path):
    """Of a console that is never started, so it only enqueues."""
    return new_console(auth=KeysOnly(), database_url=database_url, data_dir=tmp_path / "data").platform


@pytest.fixture
def enqueue(platform):
    def add(job, /, **arguments):
        with platform.database.write("red") as session:
            platform.jobs.enqueue(session, job, **arguments)

    return add


@pytest.fixture
def worker(serve, platform, database_url, tmp_path):
    env = {
        "NOTES": tmp_path,
        "PILOTHOUSE_DATA_DIR": tmp_path / "data",
        "PILOTHOUSE_DATABASE_URL": database_url or "",
        "PILOTHOUSE_SECRET_KEY": SECRET_KEY,
    }
    return lambda **more: serve("--app", "tests.core.job_app:console", env=env | more)


@pytest.fixture
def notes(tmp_path):
    return lambda name: (tmp_path / name).read_text().splitlines() if (tmp_path / name).exists() else []


def test_a_job_exists_only_if_its_cause_commits_and_is_retried_if_it_fails(platform, enqueue, worker, notes):
    with platform.database.write("red") as session:
        platform.jobs.enqueue(session, "echo", name="rolled back")
        session.flush()
        session.rollback()
    for name in ("known_to_no_process", "echo", "fail_once"):
        enqueue(name, name="committed")
    server = worker()
    wait_for(lambda: notes("tries") == ["failed", "worked"])
    assert notes("echo") == ["red committed"]
    server.stop()
    assert "a passing fault" in server.output
    assert "made-up-Pg-password" not in server.output


@pytest.mark.slow
def test_jobs_and_schedules_run_once_among_processes(enqueue, worker, notes):
    servers = [worker(TICK=1), worker(TICK=1)]
    for number in range(30):
        enqueue("echo", name=number)
    wait_for(lambda: len(notes("echo")) >= 30 and len(notes("ticks")) >= 3)
    assert sorted(notes("echo")) == sorted(f"red {number}" for number in range(30))
    assert len(notes("ticks")) == len(set(notes("ticks")))
    assert not any("Traceback" in server.output for server in servers)


@pytest.mark.slow
def test_a_job_stays_with_a_live_worker_and_moves_on_after_kill_9(enqueue, worker, notes, tmp_path):
    first = worker()
    enqueue("hold")
    wait_for(lambda: notes("started"))
    second = worker()
    time.sleep(2.5)  # Longer than the lease.
    assert notes("started") == [str(first.process.pid)]
    first.kill()
    (tmp_path / "release").touch()
    assert wait_for(lambda: notes("finished")) == [str(second.process.pid)]


def test_a_new_console_that_was_used_before_its_first_start_has_lost_no_jobs(new_console, caplog):
    console = new_console(auth=Members())
    add_member(console.platform, "admin")
    console.start()

    def has_schedules():
        with console.platform.database.across_tenants() as connection:
            return connection.scalar(select(Job.id).where(Job.id == "sandboxes.reap"))

    wait_for(has_schedules)
    assert "lost its rows" not in caplog.text
