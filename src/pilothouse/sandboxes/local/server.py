"""Starts a sandbox's app, and waits until it is the app itself that answers."""

import http.client
import random
import socket
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import closing, suppress
from urllib.parse import quote

from pilothouse.sandboxes.backend import BootFailed
from pilothouse.sandboxes.local import log_file, processes
from pilothouse.sandboxes.local.manifest import Manifest
from pilothouse.sandboxes.local.steps import RunningStep, how_it_ended
from pilothouse.sandboxes.local.workspace import Workspace

HOST = "127.0.0.1"
# Below those that the system hands out, to any connection, in the seconds before the app listens.
PORTS = range(20_000, 30_000)
SERVER, SERVER_LOG = "server", "server-log"
SERVING = (405, 401, 200)
PING = b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}'
PROBE_SECONDS, PAGE_SECONDS = 5, 60


def free_port(preferred: int | None = None) -> int:
    """Nothing holds it afterwards."""
    for port in filter(None, [preferred, *random.SystemRandom().sample(PORTS, 100)]):
        with suppress(OSError), socket.create_server((HOST, port)):
            return port
    raise BootFailed(f"No port from {PORTS[0]} to {PORTS[-1]} is free on {HOST}.")


def stop_server(workspace: Workspace) -> bool:
    return processes.stop(workspace, SERVER) and processes.stop(workspace, SERVER_LOG)


def serve(step: RunningStep, command: str, env: Mapping[str, str], manifest: Manifest, start_url: str | None) -> None:
    workspace, port = step.workspace, int(env["PORT"])
    step.log.say(f"$ {command}")
    copy = [sys.executable, "-I", "-S", log_file.__file__, str(workspace.log_of(step.name))]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    copier = processes.spawn(workspace, SERVER_LOG, copy, {}, stdin=subprocess.PIPE, **quiet)
    copying = processes.collect(copier)
    assert copier.stdin
    with copier.stdin as output:
        server = processes.spawn(workspace, SERVER, ["/bin/sh", "-c", command], env, stdout=output, stderr=output)
    processes.collect(server)
    try:
        _wait_for_mcp(step, server, f"`{step.shown(command)}`", port, manifest)
        _require_own_port(workspace, port, manifest)
        if start_url:
            _require_page(step, port, start_url)
    except BootFailed:
        processes.stop(workspace, SERVER, grace=2)
        copying.join(PROBE_SECONDS)
        raise


def _wait_for_mcp(step: RunningStep, server: "subprocess.Popen[bytes]", label: str, port: int, app: Manifest) -> None:
    began, noted = time.monotonic(), None
    while (status := _status(port, app.mcp_path)) not in SERVING:
        if server.returncode is not None:
            ending = how_it_ended(server.returncode)
            raise BootFailed(f"{label} {ending}. It must keep running, and serve on {HOST}:$PORT.")
        awaited = f"GET {app.mcp_path} answers {status}, and not 405." if status else f"{HOST}:{port} does not answer."
        step.deadline.check(awaited)
        waited = time.monotonic() - began
        if awaited != noted and waited > PROBE_SECONDS:
            step.note(noted := awaited)
        time.sleep(min(0.003 + waited / 50, 0.5))


def _require_own_port(workspace: Workspace, port: int, manifest: Manifest) -> None:
    is_own = processes.listens_on(workspace, SERVER, port)
    if is_own is None and manifest.mcp_token and _status(port, manifest.mcp_path, PING) == 401:
        is_own = _status(port, manifest.mcp_path, PING, manifest.mcp_token) == 200
    if not is_own:
        raise BootFailed(f"What answers on port {port} is not this sandbox's server. Another process took the port.")


def _require_page(step: RunningStep, port: int, path: str) -> None:
    seconds = max(1, min(PAGE_SECONDS, step.deadline.at - time.monotonic()))
    status = _status(port, quote(path, safe="%/?=&:@+,;"), accept="text/html, */*", seconds=seconds)
    if status is None or status >= 500:
        raise BootFailed(f"GET {path} answered {status}." if status else f"GET {path} got no answer.")


def _status(
    port: int,
    path: str,
    body: bytes | None = None,
    token: str | None = None,
    accept: str = "application/json",
    seconds: float = PROBE_SECONDS,
) -> int | None:
    headers = {"Accept": accept} | ({"Authorization": f"Bearer {token}"} if token else {})
    if body:
        headers |= {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    try:
        with closing(http.client.HTTPConnection(HOST, port, timeout=seconds)) as connection:
            connection.request("POST" if body else "GET", path, body, headers)
            with connection.getresponse() as reply:
                return reply.status
    except (OSError, http.client.HTTPException):
        return None
