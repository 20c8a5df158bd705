import subprocess
import sys
import time

import pytest

from pilothouse import KeysOnly
from tests.support.processes import clean_environment, wait_for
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
    for name in ("known_to_no_process", "echo", "fail_once", "ask_engine"):
        enqueue(name, name="committed")
    server = worker()
    wait_for(lambda: notes("tries") == ["failed", "worked"])
    assert notes("echo") == ["red committed"]
    assert wait_for(lambda: notes("workflow")) != ["None"]
    server.stop()
    assert "a passing fault" in server.output
    assert "made-up-Pg-password" not in server.output


def test_jobs_and_schedules_run_once_among_processes(enqueue, worker, notes):
    servers = [worker(TICK=1), worker(TICK=1)]
    for number in range(30):
        enqueue("echo", name=number)
    wait_for(lambda: len(notes("echo")) >= 30 and len(notes("ticks")) >= 3)
    assert sorted(notes("echo")) == sorted(f"red {number}" for number in range(30))
    assert len(notes("ticks")) == len(set(notes("ticks")))
    assert not any("Traceback" in server.output for server in servers)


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


GUEST = """
import threading
from pilothouse import LocalOnly, Pilothouse

def run_a_job(folder):
    console, done = Pilothouse(auth=LocalOnly(), data_dir=folder), threading.Event()
    console.platform.jobs.register("mark", lambda tenant_id, arguments: done.set())
    console.start()
    with console.platform.database.write("default") as session:
        console.platform.jobs.enqueue(session, "mark")
    assert done.wait(30)
    return console
"""
HOST_WITH_DBOS = """
from dbos import DBOS
run_a_job("data").close()
DBOS(config={"name": "host", "system_database_url": "sqlite:///host.db"})
double = DBOS.workflow(name="double")(lambda number: number * 2)
DBOS.launch()
run_a_job("data").close()
assert double(21) == 42
assert [workflow.name for workflow in DBOS.list_workflows()] == ["double"]
DBOS.destroy()
"""


@pytest.mark.parametrize("host", [HOST_WITH_DBOS, "run_a_job('one'); run_a_job('two')"], ids=["DBOS", "two consoles"])
def test_jobs_run_and_say_so_when_dbos_is_taken(host, tmp_path):
    command = [sys.executable, "-c", GUEST + host]
    done = subprocess.run(command, cwd=tmp_path, env=clean_environment(tmp_path), capture_output=True, timeout=60)
    assert done.returncode == 0, done.stderr
    assert b"DBOS is already in use" in done.stderr
