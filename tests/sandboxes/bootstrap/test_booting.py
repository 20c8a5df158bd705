"""Bootstraps through the API, on the tests' own packages."""

import json
import subprocess
import sys

import pytest

from pilothouse import __version__
from tests.sandboxes.bootstrap.layouts import TUTORIAL, write_files
from tests.support.apps import FRAMEWORKS, app_repository, signed_in
from tests.support.processes import client
from tests.support.sandboxes import boot, commit, git, new_repository, settled, start, workspace_of

LIST_TOOLS = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
INGEST_KEY = "made-up-ingest-key-of-the-app"
GUARDED_APP = """import os
from fastapi import FastAPI, Response

app = FastAPI(title=os.environ["REGION"])

@app.middleware("http")
async def refuse(request, call_next):
    return Response(status_code=403)
"""
CHANGED = {
    "django": ["config/pilothouse_console.py", "config/wsgi.py", "requirements.txt"],
    "fastapi": ["app/main.py", "app/pilothouse_console.py", "pyproject.toml"],
    "flask": ["requirements.txt", "shop/__init__.py", "shop/pilothouse_console.py"],
}


def steps_of(http, sandbox):
    steps = http.get(f"/api/sandboxes/{sandbox['id']}/boot").json()["boot"]["steps"]
    return {step["name"]: step["status"] for step in steps}


def changed_in(http, sandbox):
    return sorted(git(workspace_of(http, sandbox) / "app", "ls-files", "-mo", "--exclude-standard").split())


def list_tools(sandbox, key):
    with client(sandbox["url"], key) as app:
        return app.post("/pilothouse/mcp", json=LIST_TOOLS, headers={"Accept": "application/json, text/event-stream"})


def token_of(http, sandbox):
    return json.loads((workspace_of(http, sandbox) / "runtime.json").read_text())["mcp_token"]


@pytest.mark.slow
def test_a_new_django_project_gets_a_console_that_serves_mcp_alone(operating, no_install, tmp_path):
    http, site = operating(), tmp_path / "site"
    site.mkdir()
    subprocess.run([sys.executable, "-m", "django", "startproject", "mysite", site], check=True)
    new_repository(tmp_path / "repository", like=site)
    commit(tmp_path / "repository", {".pilothouse/sandbox.yml": f"env:\n  PILOTHOUSE_INGEST_API_KEY: {INGEST_KEY}\n"})
    sandbox = boot(http, tmp_path / "repository")
    assert list(steps_of(http, sandbox)) == [
        "checkout",
        "preflight",
        "install",
        "migrate",
        "mount",
        "manifest",
        "start",
    ]
    changed = ["mysite/asgi.py", "mysite/pilothouse_console.py", "mysite/wsgi.py", "requirements.txt"]
    assert changed_in(http, sandbox) == changed
    assert f"pilothouse=={__version__}\n" in (workspace_of(http, sandbox) / "app/requirements.txt").read_text()

    token = token_of(http, sandbox)
    assert [list_tools(sandbox, key).status_code for key in (token, None, INGEST_KEY)] == [200, 401, 401]
    with client(sandbox["url"], token) as app:
        assert app.get("/admin/login/").status_code == 200
        for path in "/", "/api/agents", "/healthz", "/openapi.json", "/console", "/browser/viewer":
            assert app.get(f"/pilothouse{path}", headers={"Accept": "text/html"}).status_code == 404
        assert app.post("/pilothouse/v1/traces").status_code == 404


@pytest.mark.slow
@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_each_shop_is_bootstrapped(operating, no_install, tmp_path, framework):
    http = operating()
    sandbox = boot(http, app_repository(tmp_path / "shop", framework))
    assert changed_in(http, sandbox) == CHANGED[framework]
    assert list_tools(sandbox, token_of(http, sandbox)).status_code == 200
    with signed_in(sandbox["url"]) as app:
        assert "A-1001" in app.get("/orders").text


@pytest.mark.slow
def test_an_app_like_flasks_tutorial_gets_its_tables(operating, no_install, tmp_path):
    sandbox = boot(operating(), new_repository(tmp_path / "diary", TUTORIAL | {".pilothouse/sandbox.yml": None}))
    with client(sandbox["url"]) as app:
        assert app.get("/").text == "home with 0 entries"


@pytest.mark.slow
def test_a_resumed_boot_stays_a_bootstrap_and_gets_past_the_apps_middleware(operating, no_install, tmp_path):
    http = operating()
    files = {"requirements.txt": "fastapi\n", "main.py": GUARDED_APP, ".pilothouse/sandbox.yml": None}
    sandbox = settled(http, start(http, new_repository(tmp_path / "api", files), keep_on_failure=True))
    assert steps_of(http, sandbox)["manifest"] == "failed"
    write_files(workspace_of(http, sandbox) / "app", {".pilothouse/sandbox.yml": "env: {REGION: north}"})
    http.post(f"/api/sandboxes/{sandbox['id']}/resume_boot", json={"from": "mount"}).raise_for_status()
    sandbox = settled(http, sandbox)
    assert sandbox["status"] == "ready", sandbox["error_message"]
    assert (workspace_of(http, sandbox) / "app/main.py").read_text().count("app.mount(") == 1
    assert list_tools(sandbox, token_of(http, sandbox)).status_code == 200


def test_the_option_decides_whether_a_checkout_is_bootstrapped(operating, tmp_path):
    http = operating()
    tiny = new_repository(tmp_path / "tiny")
    other = new_repository(tmp_path / "other", {".pilothouse/sandbox.yml": None})
    assert list(steps_of(http, boot(http, tiny, bootstrap="auto"))) == ["checkout", "setup", "manifest", "start"]

    refused = settled(http, start(http, other, keep_on_failure=True))
    assert steps_of(http, refused) == {"checkout": "succeeded", "preflight": "failed"}
    assert "not a Python app" in refused["error_message"]
    assert "$PILOTHOUSE_SANDBOX_MANIFEST" in refused["error_message"]
    assert http.post(f"/api/sandboxes/{refused['id']}/resume_boot", json={}).status_code == 422

    commit(
        other, {"requirements.txt": "flask", "app.py": "app = Flask()", ".pilothouse/sandbox.yml": "setup: [exit 1]"}
    )
    for choice, is_bootstrapped in ("always", True), (True, True), ("auto", True), ("never", False), (False, False):
        steps = steps_of(http, settled(http, start(http, other, bootstrap=choice, keep_on_failure=True)))
        assert (steps["setup"], "mount" in steps, "install" in steps) == ("failed", is_bootstrapped, False)
    for choice in "sometimes", 1, None:
        assert http.post("/api/sandboxes", json={"repository": str(other), "bootstrap": choice}).status_code == 422


def test_a_git_url_with_credentials_fails_only_a_bootstrap_that_was_asked_for(operating, tmp_path):
    http = operating(bootstrap_requirement="pilothouse @ git+https://ada:made-up-password@example.com/pilothouse.git")
    tiny = new_repository(tmp_path / "tiny")
    reply = http.post("/api/sandboxes", json={"repository": str(tiny), "bootstrap": "always"})
    assert (reply.status_code, "credentials" in reply.text, "made-up-password" in reply.text) == (422, True, False)
    assert "preflight" not in steps_of(http, boot(http, tiny))
