"""Repositories to boot, and a local console to boot them on."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from pilothouse.sandboxes.backend import SandboxStatus
from tests.support.processes import REPOSITORY, wait_for

# It answers as a mounted console does, and starts in a few milliseconds.
TINY_SERVER = """
import http.server, os
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(405 if self.path == "/mcp" else 200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b"<title>Tiny</title><h1>Tiny</h1>")
http.server.ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""
TINY_TOKEN = "made-up-manifest-token-5521"
TINY_BOOT = f"""
setup: []
manifest: >-
  printf '{{"mcp_path": "/mcp", "mcp_token": "%s%s"}}' {TINY_TOKEN[:9]} {TINY_TOKEN[9:]}
  > "$PILOTHOUSE_SANDBOX_MANIFEST"
start: exec {sys.executable} -I -S server.py
"""
TINY_APP = {"server.py": TINY_SERVER, ".pilothouse/sandbox.yml": TINY_BOOT, "README.md": "A tiny app.\n"}
_WHO = [("NAME", "Tests"), ("EMAIL", "tests@example.com")]
SHOP = REPOSITORY / "examples" / "shop"


def git(folder, *arguments, input=None):
    who = {f"GIT_{role}_{part}": value for role in ("AUTHOR", "COMMITTER") for part, value in _WHO}
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", **who}
    command = ["git", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, env=env, input=input, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def commit(folder, files):
    """Writes the files, deleting those given as None, and gives the new commit's id."""
    for name, content in files.items():
        path = Path(folder, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.unlink()
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
    git(folder, "add", "--all")
    git(folder, "commit", "--allow-empty", "--message", "Change")
    return git(folder, "rev-parse", "HEAD")


def new_repository(folder, files=None, like=None):
    """On the branch `main`: the tiny app with these files over it, or a copy of the folder `like`."""
    if like:
        shutil.copytree(like, folder, ignore=shutil.ignore_patterns("__pycache__", ".venv", "*.sqlite3"))
    folder.mkdir(parents=True, exist_ok=True)
    git(folder, "init", "--initial-branch=main")
    given = ({} if like else TINY_APP) | (files or {})
    commit(folder, {name: content for name, content in given.items() if content is not None})
    return folder


def start(http, repository, **fields):
    reply = http.post("/api/sandboxes", json={"repository": str(repository), **fields})
    assert reply.status_code == 201, reply.text
    return reply.json()["sandbox"]


def settled(http, sandbox, seconds=120):
    def read():
        found = http.get(f"/api/sandboxes/{sandbox['id']}").json()["sandbox"]
        return found["status"] not in ("pending", "provisioning") and found

    return wait_for(read, seconds)


def boot(http, repository, **fields):
    sandbox = settled(http, start(http, repository, **fields))
    assert sandbox["status"] == "ready", sandbox["error_message"]
    return sandbox


def workspace_of(http, sandbox):
    data_dir = http.console.platform.settings.data_dir if hasattr(http, "console") else http.server.data_dir
    return data_dir / "sandboxes" / sandbox["id"]


def stop_all(http):
    """A sandbox outlives its console, so whatever boots one ends with this."""
    sandboxes = http.get("/api/sandboxes", params={"per_page": 500}).json()["sandboxes"]
    held = [sandbox for sandbox in sandboxes if workspace_of(http, sandbox).exists() or sandbox["status"] == "pending"]
    for sandbox in held:
        http.delete(f"/api/sandboxes/{sandbox['id']}").raise_for_status()
    wait_for(lambda: not any(workspace_of(http, sandbox).exists() for sandbox in held))


class BareBackend:
    """What every backend must have but `create_sandbox`, for one that runs nothing."""

    isolates = True

    def status(self, sandbox_id):
        return SandboxStatus(id=sandbox_id, status="running")

    def terminate(self, sandbox_id):
        return True

    def list_sandboxes(self):
        return []

    def cleanup_expired(self):
        return 0
