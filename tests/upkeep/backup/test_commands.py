"""The commands of docs/backup.md, on real servers."""

import base64
import subprocess
import sys

import pytest

from tests.support.agents import agent_named, answer, calling, connect, new_agent, read_run, run, settled
from tests.support.backups import files_under
from tests.support.processes import clean_environment, run_pilothouse
from tests.support.s3 import S3Server
from tests.support.spans import listed, metrics, read, send, simple

pytestmark = pytest.mark.slow

APP = ("--app", "tests.runs.shop_app:console")
PICTURE = b"\x89PNG" + bytes(range(256)) * 40
# Dies as the restore's last step before the commit ends.
KILLED = """
import os, sys
from pilothouse.cli.main import main
from pilothouse.upkeep.backup.staging import StagedStore
put_in_place = StagedStore.put_in_place
StagedStore.put_in_place = lambda self: (put_in_place(self), os._exit(9))
main()
"""


def succeeded(done):
    assert done.returncode == 0, done.stderr
    return done.stdout


def full_key(server):
    scopes = "traces:write,traces:read,runs:read,workflows:run,agents:write,approvals:write"
    return succeeded(server.run("keys", "create", "--name", "all", "--scopes", scopes)).strip()


def seen(http, trace):
    files = [part["url"] for message in read(http, trace)["messages"] for part in message["parts"] if part.get("url")]
    found = [listed(http, q=q) for q in ("zebra", '"striped zebra"', "ZÈBRE", "名前", "absent")]
    return read(http, trace), found, metrics(http, minutes=60)["totals"], [http.get(url).content for url in files]


def test_moving_to_postgres_and_s3_keeps_a_paused_run(serve, model, tmp_path, postgres_url, request):
    model.script = calling(("refund", {}))
    env = {**model.environment, "NOTES": tmp_path}
    server, url, s3 = serve(*APP, env=env), postgres_url(), S3Server(tmp_path / "s3")
    request.addfinalizer(s3.stop)
    key, bucket = full_key(server), s3.new_bucket()
    picture = {"type": "uri", "uri": f"data:image/png;base64,{base64.b64encode(PICTURE).decode()}", "modality": "image"}
    trace = simple([{"role": "user", "parts": [picture]}], "A striped zebra, un zèbre, 名前")
    with server.client(key) as http:
        send(http, trace, simple("Another zebra"))
        paused = run(http, agent_named(http, "Configured"))
        before = seen(http, trace)
    assert (before[1][1], before[3]) == ([trace.id], [PICTURE])
    assert "Stop the console" in server.run("move", "--to", url).stderr
    server.stop()
    assert "secret_key" in succeeded(server.run("move", "--to", url, "--to-blob-url", bucket))
    assert "already holds" in server.run("move", "--to", url).stderr
    env |= {"PILOTHOUSE_DATABASE_URL": url, "PILOTHOUSE_BLOB_URL": bucket}
    moved = serve(*APP, env=env | {"PILOTHOUSE_SECRET_KEY": (server.data_dir / "secret_key").read_text().strip()})
    with moved.client(key) as http:
        assert seen(http, trace) == before
        assert read_run(http, paused) == paused
        answer(http, paused["input_requests"][0]).raise_for_status()
        assert settled(http, paused)["output"] == "did refund"
        send(http, late := simple("A late zebra"))
        assert late.id in listed(http, q="zebra")
        before = seen(http, trace)
    file = succeeded(moved.run("backup", tmp_path, "--with-key")).strip()
    assert "Restored 4 traces, " in succeeded(server.run("restore", file, "--data-dir", tmp_path / "back"))
    with serve("--data-dir", tmp_path / "back").client(key) as http:
        assert seen(http, trace) == before


def test_a_restore_that_was_killed_is_run_again(serve, model, tmp_path):
    server = serve()
    with server.client() as http:
        send(http, trace := simple("A zebra"))
        connect(http, model)
        agent = new_agent(http, model="gpt-4o-mini")
    file = succeeded(server.run("backup", tmp_path)).strip()
    env = clean_environment(tmp_path / "home", {"PILOTHOUSE_DATA_DIR": tmp_path / "data"})
    command = ["restore", file, "--key-file", server.data_dir / "secret_key"]
    assert "is whole" in succeeded(run_pilothouse(*command, "--check", env=env))
    assert files_under(tmp_path / "data") == {}
    assert subprocess.run([sys.executable, "-c", KILLED, *command], env=env, check=False).returncode == 9
    succeeded(run_pilothouse(*command, env=env))
    with serve(env={"PILOTHOUSE_DATA_DIR": tmp_path / "data"}).client() as http:
        assert listed(http, q="zebra") == [trace.id]
        assert run(http, agent)["status"] == "complete"
    assert not list((tmp_path / "data").glob(".*restoring"))
