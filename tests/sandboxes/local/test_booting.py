"""What the local backend promises beyond the contract."""

import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import psutil
import psycopg
import pytest

from pilothouse.access.scrubber import Scrubber
from pilothouse.sandboxes.local import processes
from pilothouse.sandboxes.local.state import ProcessRecord, changing
from pilothouse.sandboxes.local.workspace import Workspace
from tests.support.processes import run_pilothouse, wait_for
from tests.support.sandboxes import (
    TINY_BOOT,
    TINY_SERVER,
    TINY_TOKEN,
    boot,
    git,
    new_repository,
    settled,
    start,
    workspace_of,
)

MARK = "planted-8841"
PLANTED = """PILOTHOUSE_OTHER OTEL_SERVICE_NAME DATABASE_URL QUEUE_DATABASE_URL REDIS_URL PYTHONSTARTUP SSH_AUTH_SOCK
DJANGO_SETTINGS_MODULE GIT_WORK_TREE GIT_CONFIG_VALUE_0 ANTHROPIC_BASE_URL CLAUDECODE CODEX_HOME OPEN_ROUTER_HOST
my_token DB_PASS MYSQL_PWD MASTER_KEY SENTRY_DSN GITHUB_PAT PGPASSWORD SLACK_WEBHOOK_URL PORT"""


def repository_with(folder, setup, start=None, files=None):
    text = TINY_BOOT.replace("setup: []", f"setup: {json.dumps(setup)}")
    text = text[: text.index("start:")] + f"start: {json.dumps(start)}" if start else text
    return new_repository(folder / "repository", {".pilothouse/sandbox.yml": text} | (files or {}))


def log_of(http, sandbox, step):
    return http.get(f"/api/sandboxes/{sandbox['id']}/boot_log", params={"step": step}).json().get("text", "")


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_planted_secrets_reach_no_environment_file_or_log(operating, tmp_path, monkeypatch):
    http = operating()
    for name in PLANTED.split():
        monkeypatch.setenv(name, f"{MARK}-{name}")
    for name, value in {"CACHE": f"https://{MARK}@cache", "COPY": f"x {MARK}-DB_PASS", "MONKEY": "kept"}.items():
        monkeypatch.setenv(name, value)
    for provider in "openai", "anthropic":
        http.post("/api/provider_keys", json={"provider": provider, "credential": f"{provider}-vault-5507"})
    repository = repository_with(tmp_path, ["env", "echo $OPENAI_API_KEY | base64"])
    sandbox = boot(http, repository, lend_providers=["openai"])
    log, workspace = log_of(http, sandbox, "setup"), workspace_of(http, sandbox)
    assert ("MONKEY=kept" in log, "OPENAI_API_KEY=[REDACTED]" in log, "\nPORT=" in log) == (True, True, False)
    server = psutil.Process(json.loads((workspace / "state.json").read_text())["processes"]["server"]["pid"])
    assert (MARK in str(server.environ()), "anthropic-vault" in str(server.environ())) == (False, False)
    stored = b"".join(path.read_bytes() for path in workspace.rglob("*") if path.is_file() and not path.is_symlink())
    assert [word for word in (MARK, "vault-5507", "b3BlbmFpLXZhdWx0") if word.encode() in stored] == []
    assert [(workspace / name).stat().st_mode & 0o77 for name in ("", "runtime.json", "state.json")] == [0, 0, 0]


def test_githubs_token_is_used_for_the_fetch_alone(operating, github, tmp_path):
    http = operating(**github.settings)
    github.add_repository("acme/shop", repository_with(tmp_path, ["env > ../seen"]))
    token = github.connect_oauth(http, "acme/shop")
    for ref in None, "main":
        sandbox = boot(http, "acme/shop", ref=ref)
        files = [path for path in workspace_of(http, sandbox).rglob("*") if path.is_file() and not path.is_symlink()]
        assert not any(Scrubber([token]).spans(path.read_bytes()) for path in files if path.name != "seen")
        seen = (workspace_of(http, sandbox) / "seen").read_text()
        assert (sandbox["branch"], token in seen, "Basic" in seen) == ("main", False, False)


def test_a_checkout_runs_nothing_of_its_git_and_has_a_repository_of_its_own(operator, tmp_path):
    repository = repository_with(tmp_path, ["git status --short --branch; git log --format=%s; git remote"])
    ran, ref = tmp_path / "ran", "a;touch${IFS}ran"
    git(repository, "branch", ref)
    for key in "core.fsmonitor", "uploadpack.packObjectsHook", "filter.x.smudge":
        git(repository, "config", key, f"touch {ran}")
    sandbox = boot(operator, repository, ref=ref)
    assert log_of(operator, sandbox, "setup").endswith(f"\n## {ref}\nChange\n")
    assert [*tmp_path.rglob("ran"), *workspace_of(operator, sandbox).rglob("ran")] == []


def test_stopping_reaches_a_daemon_and_spares_a_process_that_has_a_recorded_id(operator, tmp_path):
    daemon = "import subprocess; print(subprocess.Popen(['sleep', '600'], start_new_session=True).pid)"
    repository = repository_with(tmp_path, ["sleep 600 & echo $!", f'{sys.executable} -IS -c "{daemon}"'])
    sandbox = boot(operator, repository)
    left_behind, daemon = [int(line) for line in log_of(operator, sandbox, "setup").splitlines() if line.isdigit()]
    assert (is_alive(left_behind), is_alive(daemon)) == (False, True)
    workspace, bystander = Workspace(workspace_of(operator, sandbox)), psutil.Popen(["sleep", "60"], process_group=0)
    try:
        with changing(workspace) as state:
            state.processes["earlier"] = ProcessRecord(pid=bystander.pid, started=1)
        assert processes.stop(workspace)
        assert (is_alive(daemon), is_alive(bystander.pid)) == (False, True)
    finally:
        bystander.kill()
        bystander.wait()


def test_an_app_that_died_is_shown_so_and_restarts_on_its_changed_checkout(operator, tmp_path):
    sandbox = boot(operator, new_repository(tmp_path / "tiny"))
    path, workspace = f"/api/sandboxes/{sandbox['id']}", Workspace(workspace_of(operator, sandbox))
    assert sandbox["app_has_stopped"] is False
    assert processes.stop(workspace, "server")
    assert operator.get("/api/sandboxes").json()["sandboxes"][0]["app_has_stopped"]
    assert "has stopped since" in operator.get(f"{path}/boot").json()["boot"]["steps"][-1]["detail"]
    (workspace.app / "server.py").write_text("raise SystemExit('It is broken.')")
    refused = operator.post(f"{path}/restart")
    assert (refused.status_code, refused.json()["error"].endswith("It is broken.")) == (422, True)
    (workspace.app / "server.py").write_text(TINY_SERVER.replace("Tiny", "Mended"))
    operator.post(f"{path}/restart").raise_for_status()
    assert (settled(operator, sandbox)["app_has_stopped"], "Mended" in operator.get(sandbox["url"]).text) == (
        False,
        True,
    )


@pytest.mark.parametrize(
    ("without", "with_token", "status"), [(401, 200, "ready"), (401, 401, "failed"), (200, 200, "failed")]
)
def test_where_the_system_hides_a_ports_owner_a_ping_decides(
    operator, tmp_path, monkeypatch, without, with_token, status
):
    def hidden(*_):
        raise psutil.AccessDenied

    monkeypatch.setattr(psutil.Process, "net_connections", hidden)
    pings = f"""
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        with open("{tmp_path}/pings", "a") as seen:
            print(self.headers["Authorization"], file=seen)
        self.send_response({with_token} if self.headers["Authorization"] else {without})
        self.end_headers()
    def do_GET"""
    repository = new_repository(tmp_path / "tiny", {"server.py": TINY_SERVER.replace("\n    def do_GET", pings)})
    assert settled(operator, start(operator, repository))["status"] == status
    assert (tmp_path / "pings").read_text().splitlines() == ["None", *[f"Bearer {TINY_TOKEN}"] * (without == 401)]


def test_another_process_on_the_port_is_not_taken_for_the_app(operator, tmp_path):
    tokens = []

    class Other(BaseHTTPRequestHandler):
        def do_GET(self):
            tokens.append(self.headers["Authorization"])
            self.send_error(405)

    sandbox = start(operator, repository_with(tmp_path, [], "echo $PORT; cat ../runtime.json; sleep 600"))
    port = wait_for(lambda: [line for line in log_of(operator, sandbox, "start").splitlines() if line.isdigit()])[0]
    with HTTPServer(("127.0.0.1", int(port)), Other) as other:
        threading.Thread(target=other.handle_request, daemon=True).start()
        error = settled(operator, sandbox)["error_message"]
    assert ("is not this sandbox's server" in error, TINY_TOKEN in error, tokens) == (True, False, [None])


@pytest.mark.slow
def test_a_boot_past_its_time_ends_even_if_it_ignores_the_signal(operating, tmp_path):
    http = operating(local_sandbox_boot_timeout="3s")
    sandbox = start(http, repository_with(tmp_path, ["trap '' TERM; echo $$; sleep 600"]))
    error = settled(http, sandbox)["error_message"]
    assert "The step setup failed. The boot ran out of its 3 seconds." in error
    assert not is_alive(int(error.split()[-1]))


@pytest.mark.slow
def test_after_kill_9_a_ready_sandbox_is_found_and_a_booting_one_is_cleaned_up(serve, tmp_path, postgres_url):
    def databases():
        with psycopg.connect(real) as connection:
            found = connection.execute("SELECT datname FROM pg_database WHERE starts_with(datname, current_database())")
            return sorted(name.removeprefix(connection.info.dbname) for (name,) in found if "_sandbox_" in name)

    real = postgres_url()
    settings = {"settings.py": f"import os\nURL = os.environ.get('DATABASE_URL', {real!r})\n"}
    server = serve(env={"PILOTHOUSE_OPERATOR_TOKEN": f"made-up-operator-{MARK}", "PILOTHOUSE_JOB_LEASE": "2s"})
    with server.client(server.env["PILOTHOUSE_OPERATOR_TOKEN"]) as http:
        http.server = server
        ready = boot(http, new_repository(tmp_path / "tiny"))
        setup = ["setsid sleep 600 & env -i sleep 600 & echo began; wait"]
        cut = start(http, repository_with(tmp_path, setup, files=settings))
        wait_for(lambda: "\nbegan" in log_of(http, cut, "setup"))
        started = [each.pid for each in psutil.Process(server.process.pid).children(recursive=True)]
        server.kill()
        assert (len(started) >= 5, all(map(is_alive, started))) == (True, True)
        assert databases() == [f"_sandbox_{cut['id'][-8:]}"]
        server.restart()
        assert "console stopped" in settled(http, cut)["error_message"]
        wait_for(lambda: not workspace_of(http, cut).exists())
        assert databases() == []
        assert http.get(f"{ready['url']}/after-the-restart").status_code == 200
        wait_for(lambda: "/after-the-restart" in log_of(http, ready, "start"))
        http.delete(f"/api/sandboxes/{ready['id']}").raise_for_status()
        wait_for(lambda: not workspace_of(http, ready).exists())
    assert not any(map(is_alive, started))


@pytest.mark.slow
def test_the_command_starts_resumes_lists_and_stops(operator, tmp_path):
    def run(*arguments):
        return run_pilothouse("sandboxes", *arguments, "--url", operator.base_url, env=env)

    token = operator.headers["Authorization"].removeprefix("Bearer ")
    env = {"HOME": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path), "PILOTHOUSE_OPERATOR_TOKEN": token}
    repository_with(tmp_path, ["test -e tried || { touch tried; echo not yet; exit 1; }"])
    failed = run("start", "./repository")
    sandbox_id = operator.get("/api/sandboxes").json()["sandboxes"][0]["id"]
    assert (failed.returncode > 0, f"sandboxes resume {sandbox_id}" in failed.stderr) == (True, True), failed.stderr
    assert run("logs", sandbox_id).stdout.endswith("\nnot yet\n")
    assert run("resume", sandbox_id).stdout == f"{sandbox_id}\n"
    assert [sandbox_id, "ready"] in [line.split()[:2] for line in run("list").stdout.splitlines()]
    assert run("restart", sandbox_id).stdout == f"{sandbox_id}\n"
    assert run("stop", sandbox_id).returncode == 0
    assert operator.get(f"/api/sandboxes/{sandbox_id}").json()["sandbox"]["status"] == "expired"
