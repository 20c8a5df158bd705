"""The commands on a console of its own, which is killed in the middle of a walk."""

import subprocess
import threading

import pytest

from tests.conftest import OPERATOR_TOKEN
from tests.support.agents import connect
from tests.support.explorer import following, go, propose, start_walk, walked
from tests.support.model_server import Reply
from tests.support.processes import PILOTHOUSE, wait_for
from tests.support.projects import boot_project, new_project
from tests.support.recordings import row_of
from tests.support.sandboxes import new_repository, stop_all


@pytest.mark.slow
def test_a_walk_from_the_command_line_and_one_that_is_killed(serve, model, tmp_path):
    server = serve(env={"PILOTHOUSE_OPERATOR_TOKEN": OPERATOR_TOKEN, "PILOTHOUSE_JOB_LEASE": "2s"})
    with server.client(OPERATOR_TOKEN) as http:
        http.server = server
        connect(http, model)
        try:
            boot_project(http, project := new_project(http, new_repository(tmp_path / "tiny")))
            command = [*PILOTHOUSE, "projects", "sign-in", "tiny", "--login-url", "/enter", "--login", "ada"]
            saved = subprocess.run(
                command, env=server.env, input=b"made-up-password\r\n", capture_output=True, check=True
            )
            assert saved.stdout == b"Account: ada, at /enter\nSaved browser: none\n"

            model.script = following(propose("What is it?"), go("/"))
            done = server.run("projects", "explore", "tiny", "--steps", "1")
            assert (done.returncode, done.stdout) == (0, "1. What is it?\n"), done.stderr
            assert "Its steps ran out. Steps: 1. Candidates: 1." in done.stderr

            model.script, model.prompts[:] = following(propose("Kept?"), Reply("Hm", pause=threading.Event())), []
            killed = start_walk(http, project)
            wait_for(lambda: len(model.prompts) == 2)
            server.kill()
            server.restart()
            ended = walked(http, killed)
            assert (ended["status"], [each["prompt"] for each in ended["candidates"]]) == ("failed", ["Kept?"])
            assert ended["error_message"].startswith("The browser stopped during the walk")
            assert row_of(http, f"/api/session_recordings/{ended['recording_id']}")["status"] == "completed"
        finally:
            stop_all(http)
