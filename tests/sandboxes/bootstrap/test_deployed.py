"""The change as it runs outside a sandbox, under the app's own server."""

import subprocess
import sys
from contextlib import contextmanager, suppress

import httpx
import pytest

from tests.sandboxes.bootstrap.layouts import COOKIECUTTER, FULL_STACK, MICROBLOG, write_files
from tests.support.processes import PILOTHOUSE, clean_environment, client, free_port, run_pilothouse, wait_for

UVICORN, GUNICORN = ["uvicorn", "--port={port}"], ["gunicorn", "--bind=127.0.0.1:{port}"]
SERVED = {
    "fastapi": (FULL_STACK, "backend", [*UVICORN, "app.main:app"]),
    "django": (COOKIECUTTER, "", [*UVICORN, "config.asgi:application"]),
    "flask": (MICROBLOG, "", [*GUNICORN, "blog:app"]),
}


def initialised(tmp_path, files):
    env = clean_environment(tmp_path / "home")
    done = run_pilothouse("init", write_files(tmp_path / "site", files), "--yes", env=env)
    assert done.returncode == 0, done.stderr
    return tmp_path / "site", env


@contextmanager
def serving(folder, env, command):
    def answers():
        assert server.poll() is None
        with suppress(httpx.TransportError):
            return "home" in http.get("/").text

    port = free_port()
    command = [sys.executable, "-m", *(word.format(port=port) for word in command)]
    with subprocess.Popen(command, cwd=folder, env=env) as server, client(f"http://127.0.0.1:{port}") as http:
        try:
            wait_for(answers, 120)
            yield http
        finally:
            server.terminate()


@pytest.mark.slow
@pytest.mark.parametrize("framework", SERVED)
def test_the_console_loads_late_and_lets_no_stranger_in(tmp_path, framework):
    files, inside, command = SERVED[framework]
    site, env = initialised(tmp_path, files)
    with serving(site / inside, env, command) as http:
        assert not list(tmp_path.glob("home/**/pilothouse"))
        for path in "/", "/api/agents", "/api/traces", "/mcp":
            assert http.get(f"/pilothouse{path}").status_code == 401
        assert http.post("/pilothouse/v1/traces", json={}).status_code == 401
        if framework == "flask":
            making = [*PILOTHOUSE, "keys", "create", "--name", "Mine", "--app", "app.pilothouse_console:console"]
            key = subprocess.check_output(making, cwd=site, env=env, text=True).strip()
            assert http.get("/pilothouse/api/agents", headers={"Authorization": f"Bearer {key}"}).status_code == 200


@pytest.mark.slow
def test_an_install_from_the_old_lock_runs_without_its_console(tmp_path):
    site, env = initialised(tmp_path, FULL_STACK)
    code = "import sys; sys.modules['pilothouse'] = None; from app.main import app; print(app.title)"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=site / "backend", env=env) == b"Notes\n"


def test_the_mount_imports_none_of_the_consoles_libraries(tmp_path):
    code = "import sys; from pilothouse import LazyConsole; LazyConsole('a:b').wrap_wsgi(None); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], env=clean_environment(tmp_path), text=True)
    assert {"pydantic", "sqlalchemy", "fastapi", "anyio"}.isdisjoint(loaded.split())
