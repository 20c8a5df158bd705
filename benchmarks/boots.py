"""A sandbox's boot beside its commands run by hand, and what a noisy step costs: `python benchmarks/boots.py`.

The app is the example shop, with a real install. Its first boot fills an empty package cache, and so needs an index.
It runs with an empty home: set UV_DEFAULT_INDEX to use a mirror.
"""

import argparse
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import Any

import httpx
import psutil
from runs import listening

from pilothouse.sandboxes.boot_spec import BootSpec
from pilothouse.sandboxes.databases.providing import provide
from pilothouse.sandboxes.guest.environment import guest_variables
from pilothouse.sandboxes.local.backend import NO_SPEC
from pilothouse.sandboxes.local.environment import sanitized_environment
from pilothouse.sandboxes.local.plan import plan_boot
from pilothouse.sandboxes.local.server import free_port
from pilothouse.sandboxes.local.workspace import Workspace

ROOT = Path(__file__).resolve().parents[1]
TOKEN, MB = "made-up-operator-token-for-benchmarks", 1e6
NOISE = {
    "in lines": "yes 'Collecting a package of some name, at some version, from the cache'",
    "as one line": "cat /dev/zero",
}


def repository(folder: Path, boot: dict[str, Any] | None = None, like: Path = ROOT / "examples/shop") -> Path:
    if boot:
        (folder / ".pilothouse").mkdir(parents=True)
        (folder / ".pilothouse/sandbox.yml").write_text(json.dumps(boot))
    else:
        shutil.copytree(like, folder, ignore=shutil.ignore_patterns("__pycache__", ".venv"))
    commit = "git init -q && git add -A && git -c user.name=B -c user.email=b@example.com commit -qm App"
    subprocess.run(commit, shell=True, cwd=folder, check=True)
    return folder


def by_hand(source: Path, workspace: Workspace, inherited: dict[str, str], spec: BootSpec = NO_SPEC) -> float:
    """The clone and the same commands, until the first answer. Working out their variables is not counted."""
    began = time.perf_counter()
    subprocess.run(["git", "clone", "--quiet", "--depth=1", source.as_uri(), workspace.app], check=True)
    paused = time.perf_counter()
    plan, port = plan_boot(workspace.app, spec, spec.apply == "always"), free_port()
    env = inherited | guest_variables(workspace, inherited) | plan.env
    env |= provide(workspace, inherited, plan.env).variables | {"PORT": str(port)}
    env |= {"PILOTHOUSE_SANDBOX_MANIFEST": str(workspace.manifest), "PILOTHOUSE_SANDBOX_SESSION_ID": "byhand"}
    http = httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False)
    began += time.perf_counter() - paused
    *commands, start = [command for step in plan.steps for command in step.commands]
    how: dict[str, Any] = {"shell": True, "cwd": workspace.app, "env": env}
    how |= {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    for command in commands:
        subprocess.run(command, check=True, **how)
    with http, subprocess.Popen(start, start_new_session=True, **how) as server:
        while server.poll() is None:
            with suppress(httpx.TransportError):
                http.get(json.loads(workspace.manifest.read_text())["mcp_path"])
                seconds = time.perf_counter() - began
                os.killpg(server.pid, signal.SIGKILL)
                return seconds
            time.sleep(0.02)
    raise RuntimeError("The app did not start.")


def boot(http: httpx.Client, console: psutil.Process, source: Path, root: Path) -> dict[str, Any]:
    """From the request until the sandbox has settled. The memory is the console's, with its log copier's."""
    began, before, peak = time.perf_counter(), console.memory_info().rss, 0
    new = {"repository": str(source), "keep_on_failure": True}
    sandbox = http.post("/api/sandboxes", json=new).raise_for_status().json()["sandbox"]
    path, workspace = f"/api/sandboxes/{sandbox['id']}", root / sandbox["id"]
    while sandbox["status"] in ("pending", "provisioning"):
        time.sleep(0.05)
        with suppress(psutil.NoSuchProcess):
            copiers = [child for child in console.children() if "log_file.py" in " ".join(child.cmdline())]
            peak = max(peak, sum(each.memory_info().rss for each in [console, *copiers]))
        sandbox = http.get(path).json()["sandbox"]
    figures = {"seconds": time.perf_counter() - began, "memory": (peak - before) / MB}
    figures["log"] = size_of(workspace / "logs")
    http.delete(path).raise_for_status()
    while workspace.exists():
        time.sleep(0.05)
    return sandbox | figures


def size_of(folder: Path) -> float:
    return sum(path.lstat().st_size for path in folder.rglob("*")) / MB


def time_boots(http: httpx.Client, console: psutil.Process, home: Path, env: dict[str, str], rounds: int) -> None:
    def seconds() -> float:
        booted = boot(http, console, shop, home / "sandboxes")
        assert booted["status"] == "ready", booted["error_message"]
        return float(booted["seconds"])

    shop = repository(home / "shop")
    first, cached = seconds(), size_of(home / "cache")
    pairs = [(seconds(), by_hand(shop, Workspace(home / f"hand{turn}"), env)) for turn in range(rounds)]
    ours, theirs = map(median, zip(*pairs, strict=True))
    print(f"first boot: {first:.1f} s, and {cached:.0f} MB into the package cache")
    print(f"later boots: {ours:.2f} s, and {size_of(home / 'cache') - cached:.1f} MB more in all")
    print(f"by hand: {theirs:.2f} s. A boot takes {ours / theirs:.2f}x (at most 1.2x)")


def time_logs(http: httpx.Client, console: psutil.Process, home: Path, megabytes: int) -> None:
    manifest = """echo '{"mcp_path": "/mcp"}' > "$PILOTHOUSE_SANDBOX_MANIFEST" """
    quiet = {"setup": [], "manifest": manifest, "start": "false"}
    boot(http, console, repository(home / "quiet", quiet), home / "sandboxes")
    for step in "setup", "start":
        for shape, noise in NOISE.items():
            source = repository(home / f"{step} {shape}", quiet | {step: f"{noise} | head -c {megabytes * 10**6}"})
            cost = boot(http, console, source, home / "sandboxes")
            print(
                f"{step} prints {megabytes} MB {shape}: {cost['seconds']:.1f} s, "
                f"{cost['memory']:.1f} MB of memory (under 20), {cost['log']:.1f} MB of log (under 50)"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="0 leaves the boots out")
    parser.add_argument("--megabytes", type=int, default=1000, help="how much a step prints")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        env = sanitized_environment() | {"HOME": folder, "UV_CACHE_DIR": str(home / "cache")}
        own = {"PYTHONPATH": str(ROOT / "src"), "PILOTHOUSE_OPERATOR_TOKEN": TOKEN}
        own |= {"PILOTHOUSE_DATA_DIR": str(home / "data"), "PILOTHOUSE_LOCAL_SANDBOX_ROOT": str(home / "sandboxes")}
        with listening(["-m", "pilothouse", "serve", "--port"], env | own) as (port, console):
            headers = {"Authorization": f"Bearer {TOKEN}"}
            with httpx.Client(
                base_url=f"http://127.0.0.1:{port}", headers=headers, trust_env=False, timeout=60
            ) as http:
                time_logs(http, console, home, options.megabytes)
                if options.rounds:
                    time_boots(http, console, home, env, options.rounds)


if __name__ == "__main__":
    main()
