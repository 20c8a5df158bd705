"""A preview of 10 changed files in a checkout of 20,000, beside `git status`: `python benchmarks/preview.py`."""

import argparse
import asyncio
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from facade import side_by_side
from runs import Connection, listening

from pilothouse.cli.client import Client
from pilothouse.cli.credentials import Credentials
from pilothouse.cli.sandboxes import follow_boot
from pilothouse.github.git import git, git_environment

HERE = Path(__file__).resolve().parent
TOKEN, CHANGED = "made-up-operator-token-for-the-benchmark", 10
SERVER = """
import http.server, os
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(405)
http.server.HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
"""
BOOT = f"""
setup: []
manifest: >-
  echo '{{"mcp_path": "/mcp"}}' > "$PILOTHOUSE_SANDBOX_MANIFEST"
start: exec {sys.executable} server.py
"""


def make_repository(folder: Path, count: int) -> list[str]:
    """Modules of 120 lines, 25 to a package."""
    files = {
        f"src/area_{number // 500}/package_{number // 25}/module_{number}.py": "".join(
            f"def step_{number}_{line}(order): return order.total + {line}\n" for line in range(120)
        )
        for number in range(count)
    }
    for name, text in (files | {"server.py": SERVER, ".pilothouse/sandbox.yml": BOOT}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    who = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0"]
    for command in (["init"], ["add", "--all"], [*who, "commit", "--message", "Start"]):
        git(*command, cwd=folder, seconds=600)
    return list(files)


async def measure(port: int, route: str, app: Path, rounds: int) -> None:
    connection = await Connection.open(port)

    async def status() -> None:
        subprocess.run(["git", "status"], cwd=app, env=git_environment(), capture_output=True, check=True)

    async def preview() -> Any:
        files = (await connection.call(route, {}, TOKEN))["files"]
        if sum(bool(file["diff"]) for file in files) != CHANGED:
            raise RuntimeError(f"The preview lists {len(files)} files.")

    theirs, ours = await side_by_side(rounds, status, preview)
    print(
        f"git status {theirs:.1f} ms, preview over HTTP {ours:.1f} ms: {ours / theirs:.2f}x (the target is 3x at most)"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=20_000)
    parser.add_argument("--rounds", type=int, default=30)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        repository, data = Path(home, "repository"), Path(home, "data")
        paths = make_repository(repository, arguments.files)
        environment = {"HOME": home, "PYTHONPATH": str(HERE.parent / "src"), "PATH": os.environ["PATH"]}
        environment |= {"PILOTHOUSE_DATA_DIR": str(data), "PILOTHOUSE_OPERATOR_TOKEN": TOKEN}
        with listening(["-m", "pilothouse", "serve", "--port"], environment) as (port, _):
            client = Client(Credentials(f"http://127.0.0.1:{port}", api_key=TOKEN))
            sandbox = client.post("/api/sandboxes", {"repository": str(repository)})["sandbox"]
            route, app = f"/api/sandboxes/{sandbox['id']}", data / "sandboxes" / sandbox["id"] / "app"
            try:
                follow_boot(client, sandbox)
                for path in random.Random(1).sample(paths, CHANGED):
                    (app / path).write_text((app / path).read_text().replace("+ 60\n", "- 60\n"))
                time.sleep(1)  # Git reads again whatever was written in the same second as its index.
                asyncio.run(measure(port, f"{route}/pull_request/preview", app, arguments.rounds))
            finally:
                client.delete(route)
                while app.parent.exists():
                    time.sleep(0.1)


if __name__ == "__main__":
    main()
