"""Runs one product at a time on loopback, with an empty home and its telemetry off, and otherwise as shipped."""

import os
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import httpx
import psutil
from targets import TARGETS, Pilothouse, Target

Figures = dict[str, float]
MB = 1e6
QUIET = dict.fromkeys(["PHOENIX_TELEMETRY_ENABLED", "PHOENIX_ALLOW_EXTERNAL_RESOURCES"], "false")
QUIET |= {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": "", "DO_NOT_TRACK": "1"}


class Server:  # the process tree of a running target
    def __init__(self, target: Target, root: psutil.Popen, limit: float) -> None:
        self.target, self.root, self.limit = target, root, limit

    def total(self, read: Callable[[psutil.Process], float]) -> float:
        value = 0.0
        for process in [self.root, *self.root.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                value += read(process)
        return value

    def cpu(self) -> float:
        return self.total(lambda p: sum(p.cpu_times()[:4]))  # user and system, with those of finished children

    def costs(self) -> Figures:
        """What the product and its database have spent so far."""
        spent = {"CPU, µs": self.cpu() * 1e6, "disk, bytes": size(self.target.data)}
        if database := self.target.database:
            spent["disk, bytes"] += database.size()
            spent |= {"PostgreSQL's CPU, µs": database.cpu() * 1e6, "PostgreSQL's log, bytes": database.logged()}
        return spent

    def costs_for_each(self, spans: int, before: Figures) -> Figures:
        return {f"for each span: {name}": (spent - before[name]) / spans for name, spent in self.costs().items()}

    def wait(self, done: Callable[[], bool], pause: float = 0.02) -> None:
        """Polls at 1% of the time waited so far, which keeps both the error and the cost to the server small."""
        began = time.monotonic()
        while (waited := time.monotonic() - began) < self.limit and self.root.poll() is None:
            if done():
                return
            time.sleep(max(pause, waited / 100))
        raise RuntimeError(f"stopped after {waited:.0f} s:\n{(self.target.data.parent / 'log').read_text()[-1500:]}")

    def ready(self) -> bool:
        with suppress(httpx.TransportError):
            return self.target.http.get(self.target.ready).status_code == 200
        return False

    def idle(self) -> bool:
        before = self.cpu()
        time.sleep(2)
        return self.cpu() - before < 0.2

    def send(self, batches: list[bytes]) -> None:
        """One exporter: a batch at a time, sent again a second after a 429 or 503."""
        headers = {"content-type": "application/x-protobuf", "x-mlflow-experiment-id": "0"}

        def accepted(batch: bytes) -> bool:
            reply = self.target.http.post("/v1/traces", content=batch, headers=headers)
            return reply.status_code not in (429, 503) and reply.raise_for_status().is_success

        for batch in batches:
            self.wait(partial(accepted, batch), pause=1)


@contextmanager
def running(t: Target, limit: float, out: Figures, label: str) -> Iterator[Server]:
    """Starts the target in a session of its own and times that. Leaving the block is a kill -9 of its group."""
    socket.create_server(("127.0.0.1", t.port)).close()  # raises if someone else has the port
    env = {**QUIET, **t.environment(), "PATH": f"{t.exe.parent}:{os.defpath}", "PHOENIX_WORKING_DIR": str(t.data)}
    if isinstance(t, Pilothouse):  # The checkout that holds this file, whichever one is installed.
        env["PYTHONPATH"] = str(Path(__file__).parents[1] / "src")
    env["HOME"] = env["TMPDIR"] = str(t.data.parent)
    t.sign_in(env)
    with (t.data.parent / "log").open("ab") as log:
        began = time.monotonic()
        root = psutil.Popen(t.command(), cwd=t.data, env=env, stdout=log, stderr=log, start_new_session=True)
    try:
        (server := Server(t, root, limit)).wait(server.ready)
        out[f"{label} s"], out[f"{label} CPU s"] = time.monotonic() - began, server.cpu()
        yield server
    finally:
        with suppress(ProcessLookupError):
            os.killpg(root.pid, signal.SIGKILL)
        root.wait(10)
        time.sleep(2)  # for the workers' sockets to close


def size(folder: Path) -> int:
    return sum(f.lstat().st_size for f in folder.rglob("*") if f.is_file() and f.suffix != ".pyc")


def locate(name: str, where: str) -> Path:
    """The target's executable. For a peer, `where` is a venv, which is created if it is missing."""
    if not (requirements := TARGETS[name].requirements.split()):
        return Path(shutil.which(where) or where).resolve(strict=True)
    if not ((venv := Path(where).expanduser().resolve()) / "bin" / name).exists():
        subprocess.run(["uv", "venv", "-q", "--allow-existing", "-p", "3.11", venv], check=True)
        subprocess.run(["uv", "pip", "install", "-q", "--compile-bytecode", "-p", venv, *requirements], check=True)
    return venv / "bin" / name
