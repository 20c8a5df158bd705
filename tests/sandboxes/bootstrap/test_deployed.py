"""The change as it runs outside a sandbox, under the app's own server."""

import re
import subprocess
import sys
import tomllib
from contextlib import contextmanager, suppress

import httpx
import pytest
from uv import find_uv_bin

from pilothouse import __version__
from tests.sandboxes.bootstrap.layouts import COOKIECUTTER, FULL_STACK, MICROBLOG, ONE_FILE, write_files
from tests.sandboxes.guest.test_install import write_wheel
from tests.support.apps import PASSWORD, submit
from tests.support.processes import (
    PILOTHOUSE,
    REPOSITORY,
    clean_environment,
    client,
    free_port,
    run_pilothouse,
    wait_for,
)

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


@pytest.mark.slow
def test_uv_can_lock_the_change_and_upgrades_nothing(tmp_path):
    def lock():
        command = [find_uv_bin(), "lock", "--offline", "--no-index", "--find-links", tmp_path, "-p", sys.executable]
        subprocess.run(command, cwd=tmp_path / "site", env=clean_environment(tmp_path / "home"), check=True)
        packages = tomllib.loads((tmp_path / "site/uv.lock").read_text())["package"]
        return {package["name"]: package["version"] for package in packages}

    project = '[project]\nname = "site"\nversion = "1"\nrequires-python = ">=3.10"\ndependencies = ["flask"]\n'
    write_files(tmp_path / "site", ONE_FILE | {"pyproject.toml": project})
    write_wheel(tmp_path, "flask", "3.0")
    before = lock()
    write_wheel(tmp_path, "flask", "3.1")
    write_wheel(tmp_path, "pilothouse", __version__)
    initialised(tmp_path, {})
    assert lock() == before | {"pilothouse": __version__}


def test_the_mount_imports_none_of_the_consoles_libraries(tmp_path):
    example = re.search(r"```py\n(.*?)```", (REPOSITORY / "docs/mounting.md").read_text(), re.DOTALL)[1]
    code = f"import sys, types\napp = types.SimpleNamespace(mount=print)\n{example}print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], env=clean_environment(tmp_path), text=True)
    assert {"pydantic", "sqlalchemy", "fastapi", "anyio"}.isdisjoint(loaded.split())


@pytest.mark.slow
def test_djangos_superusers_get_in_and_its_other_staff_do_not(tmp_path):
    site, env = tmp_path / "site", clean_environment(tmp_path / "home")
    site.mkdir()
    subprocess.run([sys.executable, "-m", "django", "startproject", "config", site], env=env, check=True)
    with (site / "config/urls.py").open("a") as urls:
        urls.write("from django.http import HttpResponse\nurlpatterns += [path('', lambda _: HttpResponse('home'))]\n")
    initialised(tmp_path, {})
    seed = f"""
from django.contrib.auth.models import User
from django.core.management import call_command
call_command("migrate")
for name in "ada", "ben":
    User.objects.create_user(name, password={PASSWORD!r}, is_staff=True, is_superuser=name == "ada")
"""
    subprocess.run([sys.executable, "manage.py", "shell", "-c", seed], cwd=site, env=env, check=True)
    with serving(site, env, [*GUNICORN, "config.wsgi"]) as http:
        for name, status in ("ada", 200), ("ben", 401):
            http.cookies.clear()
            assert submit(http, "/admin/login/", "/admin/login/", username=name, password=PASSWORD).status_code == 302
            assert [http.get(f"/pilothouse{path}").status_code for path in ("/", "/api/agents")] == [status] * 2
