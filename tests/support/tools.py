"""Making an agent call tools, and the servers that its tools reach."""

import json
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.support.agents import run
from tests.support.local_server import Answer, LocalServer
from tests.support.model_server import Reply, in_turn
from tests.support.processes import clean_environment

MCP_SERVER = str(Path(__file__).with_name("mcp_server.py"))


def call_all(http, model, agent, *turns):
    """Runs the agent on a model that makes these calls, each as (name, arguments). Gives the tool messages."""
    model.script = in_turn(*(Reply(tool_calls=[turn]) for turn in turns), Reply("Done."))
    ended = run(http, agent)
    assert ended["status"] == "complete", ended
    return [each for each in http.get(f"/api/runs/{ended['id']}").json()["messages"] if each["role"] == "tool"]


def call(http, model, agent, tool, **arguments):
    """The tool's result, or `{"error": ...}`."""
    (message,) = call_all(http, model, agent, (tool, arguments))
    return {"error": message["tool_error"]} if message["tool_error"] else message["tool_result"]


class Site(LocalServer):
    """`pages` maps a path to an Answer, or to a function that makes one."""

    def __init__(self):
        self.pages, self.requests = {}, []

    def answer_get(self, path, headers):
        self.requests.append((path, headers))
        page = self.pages.get(path.partition("?")[0], Answer(404))
        return page() if callable(page) else page

    def answer(self, path, headers, body):
        return self.answer_get(path, headers)


class HttpMcpServer:
    def __init__(self, folder):
        self._folder, self.port = folder, 0

    def start(self, **env):
        command = [sys.executable, MCP_SERVER, str(self.port)]
        env = clean_environment(self._folder / "home", {"JOURNAL": self._folder / "journal", **env})
        self.process = subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.port = int(self.process.stdout.readline())
        self.url = f"http://127.0.0.1:{self.port}/mcp"
        return self

    def stop(self):
        self.process.kill()
        self.process.communicate()


@contextmanager
def http_mcp_server(folder, **env):
    server = HttpMcpServer(folder).start(**env)
    try:
        yield server
    finally:
        server.stop()


def stdio_server(folder, key="shop", **env):
    """The body that adds it."""
    env = {"JOURNAL": str(folder / "journal"), **env}
    return {"key": key, "command": sys.executable, "args": [MCP_SERVER], "env": env}


def add_server(http, **body):
    reply = http.post("/api/mcp_servers", json=body)
    assert reply.status_code == 201, reply.text
    return reply.json()["server"]


def journal(folder):
    """The calls with a side effect that the server took."""
    path = folder / "journal"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False
