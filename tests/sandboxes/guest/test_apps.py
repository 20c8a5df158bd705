"""Whole apps, booted by the local backend."""

import json
import os
import re

import pytest
from platformdirs import user_cache_path

from tests.support.guests import django_app
from tests.support.model_server import Reply, in_turn
from tests.support.processes import REPOSITORY, client, wait_for
from tests.support.sandboxes import SHOP, boot, git, new_repository, stop_all, workspace_of

pytestmark = pytest.mark.slow

TOKEN = "made-up-operator-token-for-guests"
HOST_KEY = "made-up-key-of-a-saved-host-7719"
# The defaults as the docs give them, less the install.
DEFAULTS = re.search(r"```yaml\n(.*?)```", (REPOSITORY / "docs/sandbox-apps.md").read_text(), re.DOTALL)[1]
NO_INSTALL = {".pilothouse/sandbox.yml": DEFAULTS.replace("  - pilothouse sandbox install\n", "")}
FLASK_APP = """
from flask import Flask
from opentelemetry import trace
from pilothouse import KeysOnly, Pilothouse

def create_app():
    app, console = Flask(__name__), Pilothouse(auth=KeysOnly())
    console.instrument(service="desk")
    console.add_agent("Desk", provider="house", model="stand-in-small")
    app.wsgi_app = console.wrap_wsgi(app.wsgi_app)

    @app.get("/")
    def home():
        with trace.get_tracer("desk").start_as_current_span("visit", attributes={"gen_ai.agent.name": "Greeter"}):
            return "Hello"

    return app
"""


@pytest.fixture
def http(serve):
    """Its home is empty, but uv reaches the packages and the cache that it does for these tests' own environment."""
    uv = {name: value for name, value in os.environ.items() if re.match(r"UV_|SSL_CERT_|(?i:https?_proxy)", name)}
    server = serve(env={"UV_CACHE_DIR": user_cache_path("uv"), **uv, "PILOTHOUSE_OPERATOR_TOKEN": TOKEN})
    with server.client(TOKEN) as operator:
        operator.server = server
        yield operator
        stop_all(operator)


def manifest_of(http, sandbox):
    return json.loads((workspace_of(http, sandbox) / "runtime.json").read_text())


def call(http, sandbox, tool, **arguments):
    manifest = manifest_of(http, sandbox)
    asking = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}
    with client(sandbox["url"], manifest["mcp_token"]) as app:
        return app.post(manifest["mcp_path"], json=asking).json()["result"]["structuredContent"]


def test_the_shop_installs_and_boots_and_its_checkout_stays_clean(http, tmp_path):
    sandbox = boot(http, new_repository(tmp_path / "shop", like=SHOP))
    with client(sandbox["url"]) as shop:
        assert "1042: 3 of Lantern, shipped" in shop.get("/").text
    assert [model["table"] for model in manifest_of(http, sandbox)["models"]] == ["orders"]
    assert call(http, sandbox, "get_order", order_id=1042)["value"]["status"] == "shipped"
    workspace = workspace_of(http, sandbox)
    assert list(workspace.glob("venv/lib/*/site-packages/fastapi"))
    assert [
        line for line in git(workspace / "app", "status", "-s", "--ignored").splitlines() if "cache" not in line
    ] == []


def test_django_serves_on_its_own_database_and_sends_no_mail(http, tmp_path):
    real = tmp_path / "real.sqlite3"
    files = django_app({"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": str(real)}}, "backend/")
    sandbox = boot(http, new_repository(tmp_path / "desk", files | NO_INSTALL))
    with client(sandbox["url"]) as desk:
        assert (desk.get("/").text, desk.get("/static/desk.css").text) == ("0 users", "body {}")
    columns = {"owner_id": "integer", "subject": "string", "footprint": "float", "opened_at": "datetime"}
    [model] = manifest_of(http, sandbox)["models"]
    assert {each["name"]: each["type"] for each in model["columns"]} == columns
    mail = http.get(f"/api/sandboxes/{sandbox['id']}/mail", params={"to": "staff@example.com"}).json()["mail"]
    assert mail["text"] == "A visit."
    assert not real.exists()


def test_a_console_inside_uses_a_lent_host_and_sends_its_traces_back(http, model, tmp_path):
    model.key, model.script = HOST_KEY, in_turn(Reply(f"The key is {HOST_KEY}."))
    saved = {"provider": "house", "base_url": f"{model.url}/v1", "credential": HOST_KEY}
    http.post("/api/provider_keys", json=saved).raise_for_status()
    files = {"server.py": None, "requirements.txt": "flask", "src/desk/__init__.py": FLASK_APP}
    sandbox = boot(http, new_repository(tmp_path / "desk", files | NO_INSTALL), lend_providers=["house"])

    run = call(http, sandbox, "run_desk", message="Hello?")
    assert (run["status"], run["output"]) == ("complete", "The key is [REDACTED].")
    trace = http.get(f"/api/traces/{run['trace_id']}").json()["trace"]
    assert (trace["source"], trace["agent"], trace["llm_calls"], len(trace["spans"])) == ("sandbox", "Desk", 1, 2)
    with client(sandbox["url"]) as desk:
        assert desk.get("/").text == "Hello"
    [visit] = wait_for(lambda: http.get("/api/traces", params={"service": "desk"}).json()["traces"])
    assert visit["source"] == "sandbox"
    assert http.get("/api/agents").json()["agents"] == []
