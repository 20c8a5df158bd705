"""Code sessions on stand-ins for the two CLIs."""

import json
import shlex
import sys
from contextlib import suppress
from pathlib import Path

import psutil

from tests.support.processes import wait_for

KEYS = {"claude_code": "sk-ant-api03-made-up-for-code-7731", "codex": "sk-proj-made-up-for-code-4410"}
LOGIN_CODE = "made-up-one-time-code-9042#made-up-state"
SUBSCRIPTION_TOKEN = "sk-ant-oat01-made-up-subscription-3318"


class StandIn:
    """Give `settings` to a console, or `environment` to a server. By default a session adds NOTES.md and succeeds."""

    def __init__(self, folder):
        self.folder = Path(folder)
        (self.folder / "machine").mkdir(parents=True)
        for name in ("claude", "codex"):
            command = [sys.executable, "-I", "-S", Path(__file__).with_name("coding_cli.py"), self.folder, name]
            (self.folder / name).write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
            (self.folder / name).chmod(0o755)
        self.settings = {"claude_code_command": f"{self.folder}/claude", "codex_command": f"{self.folder}/codex"}
        self.environment = {f"PILOTHOUSE_{name.upper()}": value for name, value in self.settings.items()}
        self.will()

    def will(self, **plan):
        """From now on: `files` (None deletes one), `says`, `prints`, `errors`, `exits`, `ends`, `replays`, `waits`."""
        for name in ("go", "edited"):
            (self.folder / name).unlink(missing_ok=True)
        (self.folder / "plan.json").write_text(json.dumps({"code": LOGIN_CODE, "token": SUBSCRIPTION_TOKEN} | plan))

    def wait_for_edits(self):
        wait_for((self.folder / "edited").exists, 60)

    def go_on(self):
        """Ends the wait of a session that `waits`."""
        (self.folder / "go").touch()

    def log_machine_in(self):
        (self.folder / "machine" / ".credentials.json").write_text(SUBSCRIPTION_TOKEN)

    @property
    def calls(self):
        log = self.folder / "calls.jsonl"
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    @property
    def sessions(self):
        """Each has `prompt`, `arguments`, `env`, `cwd` and `pid`."""
        return [call for call in self.calls if "prompt" in call]


def still_runs(call):
    """The stand-in's process, or the child that it left."""
    for pid in filter(None, [call["pid"], call.get("child")]):
        with suppress(psutil.NoSuchProcess):
            if psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                return True
    return False


def connect(http, *runners):
    for runner in runners or KEYS:
        reply = http.post("/api/provider_keys", json={"provider": runner, "credential": KEYS[runner]})
        assert reply.status_code == 201, reply.text


def ask_for(http, sandbox, prompt="Add notes", **fields):
    return http.post(f"/api/sandboxes/{sandbox['id']}/code_sessions", json={"prompt": prompt, **fields})


def start_session(http, sandbox, prompt="Add notes", **fields):
    reply = ask_for(http, sandbox, prompt, **fields)
    assert reply.status_code == 201, reply.text
    return reply.json()["code_session"]


def path_of(code_session):
    return f"/api/sandboxes/{code_session['sandbox_id']}/code_sessions/{code_session['id']}"


def read_session(http, code_session, **params):
    return http.get(path_of(code_session), params=params).json()["code_session"]


def finished(http, code_session, seconds=90):
    return wait_for(lambda: not (found := read_session(http, code_session))["diff_pending"] and found, seconds)


def run_session(http, sandbox, prompt="Add notes", **fields):
    return finished(http, start_session(http, sandbox, prompt, **fields))
