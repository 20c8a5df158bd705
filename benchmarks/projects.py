"""From picking a repository to a serving sandbox, and what the mount adds to a start: `python benchmarks/projects.py`.

The apps are the three shops of tests/apps, with real installs. A boot of each that is not timed fills the package
cache, and so may need an index. It runs with an empty home: set UV_DEFAULT_INDEX to use a mirror.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import httpx
from boots import ROOT, TOKEN, by_hand, repository
from platformdirs import user_cache_path
from runs import listening

from pilothouse.core.settings import Settings
from pilothouse.sandboxes.bootstrap.specs import bootstrap_spec
from pilothouse.sandboxes.local.environment import sanitized_environment
from pilothouse.sandboxes.local.server import free_port
from pilothouse.sandboxes.local.workspace import Workspace

# Each by its framework's own server. The port goes last.
STARTS = {
    "django": ["manage.py", "runserver", "--noreload"],
    "fastapi": ["-m", "uvicorn", "app.main:app", "--port"],
    "flask": ["-m", "flask", "--app", "shop", "run", "--port"],
}


def pick_and_boot(http: httpx.Client, source: Path, root: Path) -> float:
    """As the New Project page does: the checklist, preflight, discovery, the project and its boot."""
    began, named = time.perf_counter(), {"repository": str(source)}
    for path in "capabilities", "preflight", "discover_secrets":
        http.get(f"/api/projects/{path}", params=named).raise_for_status()
    path = f"/api/projects/{http.post('/api/projects', json=named).raise_for_status().json()['project']['id']}"
    sandbox = http.post(f"{path}/boot", json={"confirm": True}).raise_for_status().json()["sandbox"]
    while sandbox["status"] in ("pending", "provisioning"):
        time.sleep(0.05)
        sandbox = http.get(f"/api/sandboxes/{sandbox['id']}").json()["sandbox"]
    seconds = time.perf_counter() - began
    http.delete(path).raise_for_status()
    while (root / sandbox["id"]).exists():
        time.sleep(0.05)
    assert sandbox["status"] == "ready", sandbox["error_message"]
    return seconds


def time_picks(home: Path, env: dict[str, str], frameworks: list[str], rounds: int) -> None:
    root, spec = home / "sandboxes", bootstrap_spec(Settings(data_dir=home / "data"))
    own = {"PYTHONPATH": str(ROOT / "src"), "PILOTHOUSE_OPERATOR_TOKEN": TOKEN}
    own |= {"PILOTHOUSE_DATA_DIR": str(home / "data"), "PILOTHOUSE_LOCAL_SANDBOX_ROOT": str(root)}
    with listening(["-m", "pilothouse", "serve", "--port"], env | own) as (port, _):
        headers = {"Authorization": f"Bearer {TOKEN}"}
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", headers=headers, trust_env=False, timeout=60) as http:
            for framework in frameworks:
                app, pairs = ROOT / f"tests/apps/{framework}_shop", []
                pick_and_boot(http, repository(home / framework, like=app), root)
                for turn in range(rounds):
                    source = repository(home / f"{framework}{turn}", like=app)  # So that no preflight is cached.
                    workspace = Workspace(home / f"hand{framework}{turn}")
                    pairs.append((pick_and_boot(http, source, root), by_hand(source, workspace, env, spec)))
                    shutil.rmtree(workspace.path)
                ours, theirs = map(median, zip(*pairs, strict=True))
                ratio = f"{ours / theirs:.2f}x (at most 1.2x)"
                print(f"{framework}: pick to serving {ours:.2f} s, by hand {theirs:.2f} s: {ratio}", flush=True)


def start(app: Path, arguments: list[str], env: dict[str, str], *, asks_console: bool = False) -> float:
    """Until its home page has answered, or else from then until the console has."""
    port = free_port()
    how = {"cwd": app, "env": env, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as http:
        began = time.perf_counter()
        with subprocess.Popen([sys.executable, *arguments, str(port)], **how) as server:
            try:
                while server.poll() is None:
                    with suppress(httpx.TransportError):
                        http.get("/", headers={"Host": "shop.example"}).raise_for_status()
                        if asks_console:
                            began = time.perf_counter()
                            assert http.get("/pilothouse/api/traces").status_code == 401
                        return time.perf_counter() - began
                    time.sleep(0.005)
            finally:
                server.kill()
    raise RuntimeError(f"{app.name} did not start.")


def time_starts(home: Path, env: dict[str, str], frameworks: list[str], rounds: int) -> None:
    env = env | {"PYTHONPATH": str(ROOT / "src")}
    for framework in frameworks:
        app, arguments = ROOT / f"tests/apps/{framework}_shop", STARTS[framework]
        apps = _, mounted = [repository(home / f"{framework}-{kind}", like=app) for kind in ("bare", "mounted")]
        subprocess.run(
            [sys.executable, "-m", "pilothouse", "init", "--yes", mounted], env=env, capture_output=True, check=True
        )
        pairs = [[start(each, arguments, env) for each in apps] for _ in range(rounds + 1)]
        without, with_it = map(median, zip(*pairs[1:], strict=True))  # The first compiles the app.
        first = start(mounted, arguments, env, asks_console=True)
        print(
            f"{framework}: starts in {without:.2f} s, and mounted in {with_it:.2f} s: {with_it - without:+.2f} s "
            f"(at most 0.5). The console's first request then takes {first:.2f} s",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=1, help="of each boot. 0 leaves them out")
    parser.add_argument("--starts", type=int, default=5)
    parser.add_argument("--frameworks", nargs="+", choices=STARTS, default=list(STARTS))
    options = parser.parse_args()
    cache = os.environ.get("UV_CACHE_DIR") or str(user_cache_path("uv"))
    with tempfile.TemporaryDirectory() as folder:
        env = sanitized_environment() | {"HOME": folder, "XDG_DATA_HOME": folder, "UV_CACHE_DIR": cache}
        time_starts(Path(folder), env, options.frameworks, options.starts)
        if options.rounds:
            time_picks(Path(folder), env, options.frameworks, options.rounds)


if __name__ == "__main__":
    main()
