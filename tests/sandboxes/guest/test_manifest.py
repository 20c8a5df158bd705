"""`pilothouse sandbox manifest`, and where it finds a console."""

import json

import pytest
from fastapi import FastAPI
from flask import Flask
from starlette.middleware.gzip import GZipMiddleware
from werkzeug.middleware.dispatcher import DispatcherMiddleware
from werkzeug.middleware.proxy_fix import ProxyFix

from pilothouse import KeysOnly, Pilothouse
from pilothouse.app.manifest import make_manifest
from pilothouse.core.errors import Invalid
from tests.support.guests import Guest

MODELS = """
import sqlalchemy as sa
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column
class Base(DeclarativeBase): pass
class Customer(Base):
    __tablename__ = "customers"
    id: Mapped[int] = mapped_column(primary_key=True)
    classname: Mapped[str]
    joined = mapped_column(sa.Date)
    points: Mapped[int]
    hashed_password: Mapped[str]
    apiKey: Mapped[str]
    user_ssn: Mapped[str]
"""
APP = """
import models
from fastapi import FastAPI
from pilothouse import KeysOnly, Pilothouse
print("Loading.")
def create_app():
    console = Pilothouse(auth=KeysOnly(), data_dir={real!r}, database_url="postgresql://127.0.0.1:1/real")
    console.add_agent("Broken", model=lambda tenant: 1 / 0)
    app = FastAPI()
    app.mount("/staff/ai", console)
    return app
"""


def manifest_of(app, tmp_path, tenant=None):
    warnings = []
    return json.loads(make_manifest(app, tmp_path, tenant, None, warnings.append)), warnings


def tool_names(http, manifest):
    asking = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    reply = http.post("/mcp", json=asking, headers={"Authorization": f"Bearer {manifest['mcp_token']}"})
    return [tool["name"] for tool in reply.json()["result"]["tools"]] if reply.is_success else reply.status_code


def test_the_mount_is_found_and_each_manifest_replaces_the_key(hosted, tmp_path):
    http = hosted(auth=KeysOnly())
    console: Pilothouse = http.console
    console.add_agent("Order Desk", model="openai/gpt-6-luna")
    outer, inner, flask = FastAPI(), FastAPI(), Flask("shop")
    inner.mount("/ai/", console)
    outer.mount("/staff", inner)
    flask.wsgi_app = ProxyFix(console.wrap_wsgi(flask.wsgi_app, "/pilothouse"))
    apps = {
        "/staff/ai/mcp": GZipMiddleware(outer),
        "/pilothouse/mcp": flask,
        "/ops/mcp": DispatcherMiddleware(Flask("other"), {"/ops": console.wsgi}),
        "/beside/mcp": console.wrap_asgi(FastAPI(), "beside"),
        "/mcp": console,
    }
    manifests = [manifest_of(app, tmp_path)[0] for app in apps.values()]
    assert [manifest["mcp_path"] for manifest in manifests] == list(apps)
    assert tool_names(http, manifests[0]) == 401
    assert "run_order_desk" in [name.replace("-", "_") for name in tool_names(http, manifests[-1])]
    with pytest.raises(Invalid, match="not mounted in this app's routes"):
        manifest_of(FastAPI(), tmp_path)


def test_among_many_tenants_the_key_reaches_agents_only_if_one_is_meant(hosted, tmp_path):
    http = hosted(auth=KeysOnly(), multi_tenant=True)
    http.console.add_agent("Everyone", model="openai/gpt-6-luna")
    manifest, [warning] = manifest_of(http.console, tmp_path)
    assert "--tenant" in warning
    assert "run_everyone" not in tool_names(http, manifest)
    assert "run_everyone" in tool_names(http, manifest_of(http.console, tmp_path, "acme")[0])
    http.console.add_agent("Acme", model="openai/gpt-6-luna", tenant="acme")
    assert "run_acme" in tool_names(http, manifest_of(http.console, tmp_path)[0])


@pytest.mark.slow
def test_the_command_lists_models_without_secrets_and_keeps_off_the_apps_real_console(tmp_path):
    guest = Guest(tmp_path, {"models.py": MODELS, "main.py": APP.format(real=str(tmp_path / "real"))})
    done = guest.run("pilothouse sandbox manifest")
    columns = [("classname", "string"), ("joined", "date"), ("points", "integer")]
    [model] = json.loads(done.stdout)["models"]
    assert (model["name"], model["table"]) == ("Customer", "customers")
    assert sorted((each["name"], each["type"]) for each in model["columns"]) == columns
    assert "The agent Broken was not synced: ZeroDivisionError" in done.stderr
    assert not (tmp_path / "real").exists()
    assert "main has no nothing" in guest.run("pilothouse sandbox manifest --app main:nothing", fails=True).stderr
