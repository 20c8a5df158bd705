import json
import re
import signal
import subprocess
import sys

import pytest

from pilothouse import __version__
from tests.support.processes import REPOSITORY, clean_environment, free_port, run_pilothouse


@pytest.fixture
def env(tmp_path):
    return clean_environment(tmp_path / "home")


@pytest.fixture
def pilothouse(env):
    return lambda *arguments, **more: run_pilothouse(*arguments, env=env | more)


@pytest.mark.parametrize("arguments", [["-c", "import pilothouse"], ["-m", "pilothouse", "--help"]])
def test_importing_and_help_load_no_server(env, arguments):
    done = subprocess.run([sys.executable, "-X", "importtime", *arguments], env=env, capture_output=True, check=True)
    assert not re.findall(rb"\| +(fastapi|pydantic|sqlalchemy|numpy|uvicorn|opentelemetry)\n", done.stderr)


def test_version_and_openapi(pilothouse):
    assert pilothouse("--version").stdout == f"pilothouse {__version__}\n"
    assert "/v1/traces" in json.loads(pilothouse("openapi").stdout)["paths"]


def test_keys_are_created_listed_and_revoked(pilothouse, serve, tmp_path):
    where = ["--data-dir", tmp_path / "data"]
    key = pilothouse("keys", "create", "--name", "my exporter", "--scopes", "Traces:read, runs:read", *where).stdout
    [(key_id, _, last_used, scopes, name)] = [
        row.split("\t") for row in pilothouse("keys", "list", *where).stdout.splitlines()
    ]
    assert (last_used, scopes, name) == ("never used", "traces:read,runs:read", "my exporter")
    with serve(*where).client(key.removesuffix("\n")) as http:
        assert http.get("/api/traces").status_code == 200
        assert http.post("/api/traces", json={"traces": []}).status_code == 403
    assert pilothouse("keys", "revoke", key_id, *where).returncode == 0
    assert pilothouse("keys", "list", *where).stdout == ""


def test_a_key_for_a_tenant(api):
    key = api.server.run("keys", "create", "--name", "second", "--tenant", api.tenant_id).stdout.strip()
    with api.server.client(key) as http:
        assert [key["name"] for key in http.get("/api/api_keys").json()["api_keys"]] == ["second", "tests"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["keys", "create", "--name", "x", "--scopes", "all"], "--scopes: Input should be 'traces:write'"),
        (["keys", "revoke", "abc"], "no such key"),
        (["serve", "--app", "nowhere:console"], "no module nowhere"),
        (["serve", "--app", "json:loads"], "no Pilothouse named loads"),
        (["serve", "--data-dir", REPOSITORY / "Makefile"], "as the data folder"),
    ],
)
def test_a_mistake_gets_one_line(pilothouse, arguments, message):
    done = pilothouse(*arguments)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)
    assert message in done.stderr


def test_a_database_out_of_reach_is_named_without_its_password(pilothouse, postgres_url):
    url = re.sub(r":[^:/]+@", ":hunter2@", postgres_url())
    done = pilothouse("serve", "--database-url", url, PILOTHOUSE_SECRET_KEY="made-up-4242")
    assert done.returncode == 1
    assert "password authentication failed" in done.stderr
    assert "hunter2" not in done.stderr


def test_a_port_in_use_is_named(pilothouse, api):
    assert "already in use. Choose another --port" in pilothouse("serve", "--port", api.server.port).stderr


def test_an_app_that_is_local_only_is_not_served_to_the_network(pilothouse, tmp_path):
    (tmp_path / "home/mine.py").write_text("import pilothouse as p\nconsole = p.Pilothouse(auth=p.LocalOnly())")
    done = pilothouse("serve", "--app", "mine:console", "--host", "192.0.2.7", "--port", free_port())
    assert "cannot be served on 192.0.2.7" in done.stderr


def test_ctrl_c_ends_open_streams_and_stops_quietly(serve):
    server = serve()
    with server.client() as http, http.stream("GET", "/api/events") as stream:
        server.process.send_signal(signal.SIGINT)
        stream.read()
    assert server.process.wait(20) == 0
    assert len(server.output.splitlines()) == 4
