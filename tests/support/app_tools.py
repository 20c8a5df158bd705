"""An app that only lists models, and the tools that a project's sandbox serves."""

import json
import sys
from contextlib import contextmanager

from tests.support.processes import client
from tests.support.projects import path_of
from tests.support.sandboxes import new_repository, settled, workspace_of

_BOOT = f"""
setup: []
manifest: cp manifest.json "$PILOTHOUSE_SANDBOX_MANIFEST"
start: exec {sys.executable} -I -S server.py
"""


def model(name, *columns, **fields):
    listed = [{"name": column, "type": "string"} for column in columns]
    usual = {"module": "shop.models", "orm": "django", "id_type": "integer"}
    return {"name": name, "table": f"{name.lower()}s", "columns": listed, **usual, **fields}


def manifest_file(models):
    return {"manifest.json": json.dumps({"mcp_path": "/mcp", "models": models})}


def listing_repository(folder, models, files=None):
    return new_repository(folder, {".pilothouse/sandbox.yml": _BOOT} | manifest_file(models) | (files or {}))


def choose(http, project, *choices, **fields):
    return http.put(path_of(project, "/schema_tools"), json={"schema_tools": choices, **fields})


def choose_and_boot(http, project, *choices):
    reply = choose(http, project, *choices, apply=True)
    assert reply.status_code == 200, reply.text
    sandbox = settled(http, reply.json()["sandbox"])
    assert sandbox["status"] == "ready", sandbox["error_message"]
    return sandbox


@contextmanager
def sandbox_console(http, sandbox):
    """A client for tests/support/facade.py, with the manifest's token."""
    manifest = json.loads((workspace_of(http, sandbox) / "runtime.json").read_text())
    with client(sandbox["url"] + manifest["mcp_path"].removesuffix("/mcp"), manifest["mcp_token"]) as console:
        yield console
