"""The app that the contract boots. It needs `sh` and Python, and nothing installed."""

import json
from pathlib import Path

from pilothouse.github.git import git

MCP_TOKEN = "made-up-contract-token-7310"
MODELS = [{"name": "Order", "table": "orders", "columns": [{"name": "status", "type": "string"}]}]
SERVER = """
import http.server, json, os, pathlib
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        files = {path.name: path.read_text() for path in pathlib.Path().glob("*.txt")}
        self.send_response({"/mcp": 405, "/broken": 500}.get(self.path, 200))
        self.end_headers()
        self.wfile.write(json.dumps({"env": dict(os.environ), "files": files, "pid": os.getpid()}).encode())
print("serving with", os.environ.get("LENT_KEY"), flush=True)
http.server.HTTPServer((os.environ.get("HOST", "127.0.0.1"), int(os.environ["PORT"])), Handler).serve_forever()
"""
MANIFEST = 'cp manifest.json "$PILOTHOUSE_SANDBOX_MANIFEST"'
SETUP = ["echo first >> setup.txt", "echo second >> setup.txt; echo lent $LENT_KEY"]


def make_repository(folder: Path, python: str) -> dict[str, str]:
    """Gives the commit of each branch: `main`, and `other`, which the tag `v1` is on too."""
    boot = {"env": {"GREETING": "hello"}, "setup": SETUP, "manifest": MANIFEST, "start": f"exec {python} -IS server"}
    files = {
        ".pilothouse/sandbox.yml": json.dumps(boot),
        ".gitignore": "setup.txt\n",
        "server": SERVER,
        "manifest.json": json.dumps({"mcp_path": "/mcp", "mcp_token": MCP_TOKEN, "models": MODELS}),
    }
    (folder / ".pilothouse").mkdir()
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    git("init", "--initial-branch=main", cwd=folder)
    commits = {"main": _commit(folder, "main")}
    git("switch", "--create", "other", cwd=folder)
    commits["other"] = _commit(folder, "other")
    git("tag", "v1", cwd=folder)
    git("switch", "main", cwd=folder)
    return commits


def _commit(folder: Path, branch: str) -> str:
    (folder / "branch.txt").write_text(branch, encoding="utf-8")
    git("add", "--all", cwd=folder)
    git("-c", "user.name=Contract", "-c", "user.email=contract@example.com", "commit", "-m", branch, cwd=folder)
    return git("rev-parse", "HEAD", cwd=folder).decode().strip()
