"""The two ways to run on a Claude subscription, on the stand-in alone: a real sign-in is never started."""

import json
import logging
import stat

import pytest

from tests.support import code
from tests.support.code import LOGIN_CODE, SUBSCRIPTION_TOKEN, ask_for, finished, run_session, start_session
from tests.support.processes import wait_for
from tests.support.sandboxes import boot, new_repository, stop_all, workspace_of


class Member:
    def __init__(self, http, sandbox):
        self.http, self.path = http, f"/api/sandboxes/{sandbox['id']}/claude_login"

    def login(self):
        return self.http.get(self.path).json()["login"]

    def reaches(self, status):
        return wait_for(lambda: (login := self.login())["status"] == status and login, 60)

    def begin(self):
        assert self.http.post(self.path).status_code == 202
        return self.reaches("awaiting_code")

    def paste(self, text):
        return self.http.post(f"{self.path}/code", json={"claude_login_code": text})


@pytest.fixture
def team(hosted, cli, github, tmp_path):
    """Call it with settings, for two members of a shared console, and a sandbox."""
    started = []

    def start(**settings):
        http = hosted(
            auth=lambda request: {"id": request.headers.get("x-user", "ada")},
            permission_checker=lambda *_: True,
            local_sandboxes_enabled=True,
            claude_code_auth="sandbox_login",
            **cli.settings | github.settings | settings,
        )
        started.append(http)
        github.add_repository("acme/tiny", new_repository(tmp_path / "tiny"))
        github.connect_oauth(http, "acme/tiny")
        sandbox = boot(http, "acme/tiny")
        return http, sandbox, workspace_of(http, sandbox)

    yield start
    for http in started:
        stop_all(http)


def nothing_is_left(cli, workspace):
    signing_in = [call for call in cli.calls if call["arguments"] == ["auth", "login"]]
    left = [path.name for path in workspace.glob("*claude*") if path.name != "claude-api"]
    return not left and not any(map(code.still_runs, signing_in))


def test_a_login_belongs_to_whoever_signed_in(team, cli, caplog):
    caplog.set_level(logging.DEBUG, "pilothouse")
    http, sandbox, workspace = team()
    ada = Member(http, sandbox)
    assert ask_for(http, sandbox).json()["code"] == "not_connected"
    code.connect(http)
    assert ada.login()["credential_mode"] == "api_key"
    assert ada.begin()["authorize_url"] == "https://claude.com/cai/oauth/authorize?code=true&state=made-up-state"
    assert "Finish signing in" in ask_for(http, sandbox).json()["error"]

    http.headers["x-user"] = "bob"
    seen = ada.login()
    assert (seen["held_by_another"], seen["authorize_url"], seen["credential_mode"]) == (True, None, None)
    assert {ada.paste(LOGIN_CODE).status_code, http.delete(ada.path).status_code} == {409}
    http.headers["x-user"] = "ada"

    assert [ada.paste(text).status_code for text in (SUBSCRIPTION_TOKEN, "two\nlines", "")] == [422] * 3
    assert ada.paste(f" {LOGIN_CODE}\r\n").status_code == 202
    assert ada.paste(LOGIN_CODE).status_code == 409
    assert ada.reaches("connected")["credential_mode"] == "sandbox_login"
    modes = [stat.S_IMODE((workspace / name).stat().st_mode) for name in ("claude", "claude/.credentials.json")]
    assert modes == [0o700, 0o600]
    [listed] = http.get("/api/sandboxes").json()["claude_code_sandboxes"]
    assert (listed["logged_in"], listed["owned_by_you"]) == (True, True)

    http.headers["x-user"] = "bob"
    assert [ask_for(http, sandbox, runner=runner).json()["code"] for runner in code.KEYS] == ["login_held"] * 2
    assert http.post(ada.path).status_code == 409
    http.headers["x-user"] = "ada"

    cli.will(waits=True)
    session = start_session(http, sandbox)
    cli.wait_for_edits()
    env = cli.sessions[-1]["env"]
    assert (env["HOME"], env["CLAUDE_CONFIG_DIR"]) == (str(workspace / "claude-home"), str(workspace / "claude"))
    assert not [name for name in env if name.startswith("ANTHROPIC_") or "OAUTH" in name]
    stored = b"".join(path.read_bytes() for path in workspace.parents[1].rglob("*") if path.is_file())
    assert LOGIN_CODE.encode() not in stored
    assert LOGIN_CODE not in caplog.text

    assert http.delete(ada.path).json()["login"]["status"] == "disconnected"
    assert finished(http, session)["status"] == "cancelled"
    assert cli.calls[-1]["arguments"] == ["auth", "logout"]
    assert nothing_is_left(cli, workspace)
    http.headers["x-user"] = "bob"
    cli.will()
    assert run_session(http, sandbox)["credential_mode"] == "api_key"
    assert cli.sessions[-1]["env"]["CLAUDE_CONFIG_DIR"] == str(workspace / "claude-api")


@pytest.mark.slow
def test_a_sign_in_that_comes_to_nothing_leaves_nothing_and_a_stop_logs_out(team, cli):
    http, sandbox, workspace = team()
    ada = Member(http, sandbox)
    for plan, text in [({}, "wrong#code"), ({}, "half-of-a-code"), ({"method": "api_key"}, LOGIN_CODE)]:
        cli.will(**plan)
        ada.begin()
        ada.paste(text)
        login = ada.reaches("failed")
        assert (login["owned_by_you"], text in login["error_message"]) == (False, False)
        assert nothing_is_left(cli, workspace)
    cli.will()
    ada.begin()
    assert http.delete(ada.path).json()["login"]["status"] == "cancelled"
    assert nothing_is_left(cli, workspace)

    def sign_in():
        ada.begin()
        ada.paste(LOGIN_CODE)
        ada.reaches("connected")

    sign_in()
    (workspace / "claude" / ".credentials.json").unlink()
    lapsed = run_session(http, sandbox)
    assert (lapsed["status"], lapsed["diff"], "Sign in again" in lapsed["error_message"]) == ("failed", None, True)
    assert ada.login()["status"] == "failed"
    sign_in()
    stop_all(http)
    assert cli.calls[-1]["arguments"] == ["auth", "logout"]
    assert ada.login()["status"] == "disconnected"


@pytest.mark.slow
def test_a_sign_in_expires(team, cli):
    http, sandbox, workspace = team(claude_code_login_timeout=1)
    ada = Member(http, sandbox)
    http.post(ada.path).raise_for_status()
    wait_for(lambda: nothing_is_left(cli, workspace))
    assert "in time" in ada.reaches("expired")["error_message"]
    assert ada.paste(LOGIN_CODE).status_code == 409


@pytest.mark.slow
def test_the_machines_login_is_asked_about_and_never_read(operating, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "of-the-console"))
    logged_out = operating(claude_code_auth="local_login", **cli.settings)
    code.connect(logged_out)
    facts = logged_out.get("/api/sandboxes").json()
    assert (facts["claude_code_connected"], facts["claude_code_login"]["logged_in"]) == (False, False)

    cli.log_machine_in()
    http = operating(claude_code_auth="local_login", **cli.settings)
    code.connect(http)
    sandbox = boot(http, new_repository(tmp_path / "tiny"))
    connection = http.get("/api/dashboard_assistant").json()["connections"]["claude_code"]
    login = {"logged_in": True, "auth_method": "claude.ai"}
    assert connection == {
        "supported": True,
        "connected": True,
        "auth": "local_login",
        "login": login,
        "sandboxes": None,
    }
    assert run_session(http, sandbox)["credential_mode"] == "local_login"
    ran = cli.sessions[-1]
    assert ran["env"]["HOME"] == str(tmp_path)
    assert not {"CLAUDE_CONFIG_DIR", "ANTHROPIC_API_KEY"} & set(ran["env"])
    assert ("--setting-sources" in ran["arguments"], "--strict-mcp-config" in ran["arguments"]) == (True, False)
    assert "private@example.com" not in json.dumps(http.get("/api/sandboxes").json())
    assert [call["arguments"][:2] for call in cli.calls].count(["auth", "status"]) == 2
