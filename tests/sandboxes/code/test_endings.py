"""Time limits, stops and crashes, and backends other than the local one."""

import subprocess

import pytest

from pilothouse.sandboxes.backend import Runtime
from pilothouse.sandboxes.code.backend import CodeOutcome, LoginFlow
from tests.support import code
from tests.support.code import ask_for, finished, read_session, run_session, start_session
from tests.support.processes import PILOTHOUSE, wait_for
from tests.support.sandboxes import BareBackend, boot, new_repository, stop_all

pytestmark = pytest.mark.slow

TOKEN = "made-up-operator-token-for-endings"


class Elsewhere(BareBackend):
    def create_sandbox(self, session, boot_spec):
        return Runtime(url="http://127.0.0.1:1", mcp_url="", mcp_token=None, commit="0" * 40, branch="main")


class Coding(Elsewhere):
    def run_code_session(self, session, request, on_event):
        on_event({"type": "result", "subtype": "success", "result": f"Ran on {request.environment}"})
        return CodeOutcome(0, diff=f"+{request.environment['ANTHROPIC_API_KEY']}\n")

    def cancel_code_session(self, session, code_session_id):
        return True


class SigningIn(Coding):
    start_claude_login = submit_claude_login_code = claude_logout = lambda *_: None

    def claude_login_status(self, session):
        return LoginFlow(status="starting")


@pytest.mark.parametrize(
    ("backend", "settings", "cause"),
    [
        (Elsewhere, {}, "cannot run Claude Code"),
        (Coding, {"claude_code_auth": "local_login"}, "This machine's Claude login"),
        (Coding, {"claude_code_auth": "sandbox_login", "claude_code_hosted_login_enabled": True}, "cannot sign in"),
        (SigningIn, {"claude_code_auth": "sandbox_login"}, "claude_code_hosted_login_enabled"),
    ],
)
def test_what_a_backend_lacks_fails_closed(operating, tmp_path, backend, settings, cause):
    http = operating(sandbox_service="far", sandbox_backends={"far": backend()}, **settings)
    code.connect(http)
    sandbox = boot(http, new_repository(tmp_path))
    assert http.get("/api/sandboxes").json()["code_sessions_supported"] is False
    assert cause in ask_for(http, sandbox).json()["error"]
    assert "cannot run Codex" in ask_for(http, sandbox, runner="codex").json()["error"]
    assert http.post(f"/api/sandboxes/{sandbox['id']}/claude_login").status_code == 422


def test_another_backends_events_and_diff_are_scrubbed(hosted, github, tmp_path, database_url):
    http = hosted(
        auth=lambda request: {"id": "ada"},
        permission_checker=lambda *_: True,
        database_url=database_url,
        sandbox_service="far",
        sandbox_backends={"far": SigningIn()},
        claude_code_auth="sandbox_login",
        claude_code_hosted_login_enabled=True,
        **github.settings,
    )
    github.add_repository("acme/tiny", new_repository(tmp_path))
    github.connect_oauth(http, "acme/tiny")
    code.connect(http)
    sandbox = boot(http, "acme/tiny")
    session = run_session(http, sandbox)
    assert (session["status"], session["diff"]) == ("succeeded", "+[REDACTED]\n")
    assert session["result"] == "Ran on {'ANTHROPIC_API_KEY': '[REDACTED]'}"
    login = f"/api/sandboxes/{sandbox['id']}/claude_login"
    assert [call(login).json()["login"]["status"] for call in (http.post, http.delete)] == ["starting", "cancelled"]


def test_the_time_limit_a_missing_cli_and_a_stopped_sandbox(operating, cli, tmp_path):
    http = operating(**cli.settings, claude_code_timeout=3)
    code.connect(http)
    sandbox = boot(http, new_repository(tmp_path / "tiny"))
    cli.will(waits=True, ignores_term=True, is_old=True)
    late = run_session(http, sandbox)
    assert (late["status"], late["exit_status"], "+Notes." in late["diff"]) == ("failed", -9, True)
    assert "time limit of 3 seconds" in late["error_message"]
    assert "--permission-prompts" not in cli.sessions[-1]["arguments"]

    (cli.folder / "claude").unlink()
    missing = run_session(http, sandbox)
    assert (missing["status"], missing["diff"]) == ("failed", None)
    assert "npm install -g @anthropic-ai/claude-code" in missing["error_message"]

    cli.will(waits=True, leaves_child=True)
    session = start_session(http, sandbox, runner="codex")
    cli.wait_for_edits()
    stop_all(http)
    stopped = finished(http, session)
    assert (stopped["status"], stopped["error_message"]) == ("cancelled", "Its sandbox was stopped.")
    assert not code.still_runs(cli.sessions[-1])
    assert ask_for(http, sandbox).json()["code"] == "sandbox_refused"


def test_a_session_that_is_cancelled_in_the_queue_has_no_diff(operating, cli, tmp_path):
    http = operating(**cli.settings)
    code.connect(http)
    sandbox, jobs = boot(http, new_repository(tmp_path / "tiny")), http.console.platform.jobs
    jobs.close()
    session = start_session(http, sandbox)
    cancelled = http.post(f"{code.path_of(session)}/cancel").json()["code_session"]
    jobs.start()
    assert (cancelled["status"], cancelled["diff"], cancelled["diff_pending"]) == ("cancelled", None, False)
    run_session(http, sandbox, "The next one")
    assert [ran["prompt"] for ran in cli.sessions] == ["The next one"]


def test_the_command_line_and_kill_9(serve, cli, tmp_path):
    server = serve(env=cli.environment | {"PILOTHOUSE_OPERATOR_TOKEN": TOKEN, "PILOTHOUSE_JOB_LEASE": "2s"})
    with server.client(TOKEN) as http:
        http.server = server
        sandbox = boot(http, new_repository(tmp_path / "tiny"))
        try:
            env = server.env | {"PILOTHOUSE_URL": server.url, "PILOTHOUSE_API_KEY": TOKEN}

            def command(*arguments, input=""):
                line = [*PILOTHOUSE, "code", *arguments]
                return subprocess.run(line, env=env, input=input, capture_output=True, text=True, timeout=90)

            assert "sk-a…7731" in command("connect", "claude_code", input=f"{code.KEYS['claude_code']}\r\n").stderr
            done = command("run", sandbox["id"], "-", input="Add notes")
            assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "+Notes."), done.stderr
            assert "> Read README.md\n" in done.stderr
            assert "4 turns" in done.stderr

            cli.will(waits=True, leaves_child=True, files={"half.txt": "Half.\n"})
            session = start_session(http, sandbox)
            cli.wait_for_edits()
            wait_for(lambda: read_session(http, session)["events"])
            server.kill()
            assert code.still_runs(cli.sessions[-1])
            server.env["PILOTHOUSE_CLAUDE_CODE_BASE_URL"] = "http://127.0.0.1:1"
            server.restart()
            cut_off = finished(http, session)
            assert (cut_off["status"], "+Half." in cut_off["diff"], len(cli.sessions)) == ("failed", True, 2)
            assert not code.still_runs(cli.sessions[-1])
            shown = command("show", sandbox["id"], session["id"])
            assert (shown.returncode, "The console stopped" in shown.stderr) == (1, True)
            assert session["id"] in command("list", sandbox["id"]).stdout
            assert "already failed" in command("cancel", sandbox["id"], session["id"]).stderr

            # The key was saved for another host than the one that is now set.
            assert ask_for(http, sandbox).json()["code"] == "not_connected"
            rows = http.get("/api/provider_keys").json()["provider_keys"]
            assert [row["provider"] for row in rows if row["needs_replacing"]] == ["claude_code"]
        finally:
            stop_all(http)
