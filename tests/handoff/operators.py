"""A browsing run, and an operator who holds a grant to it."""

import json
import threading
from contextlib import ExitStack, contextmanager

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect as open_socket

from pilothouse.handoff.schemas import TOOLS
from tests.support.agents import connect, new_agent, read_run, start
from tests.support.model_server import ModelServer, Reply
from tests.support.processes import client, wait_for

DASHBOARD = "https://dashboard.example.com"


def refusal(reply):
    assert reply.json().get("error"), reply.text
    return reply.status_code, reply.json()["code"]


class Browsing:
    """Its agent opens `url`, makes `calls`, and thinks until `finish`. Then it says the last thing that it was told."""

    def __init__(self, http, url, *calls):
        self.http, self._url, self._calls = http, url, calls
        self._thinking, self._arrived, self._closing = threading.Event(), threading.Event(), ExitStack()

    def __enter__(self):
        self.model = self._closing.enter_context(ModelServer())
        self._closing.callback(self._thinking.set)
        self.model.script = self.script
        connect(self.http, self.model)
        self.run = start(self.http, new_agent(self.http, tools=["browser"]))
        self.path = f"/api/runs/{self.run['id']}/browser-access"
        wait_for(lambda: self._arrived.is_set() or self.read()["status"] not in ("pending", "running"), 60)
        assert self.read()["status"] != "failed", self.read()["error_message"]
        return self

    def __exit__(self, *_):
        with self._closing:
            self.cancel()

    def script(self, prompt):
        if not prompt.tool_results:
            return Reply(tool_calls=[("browser_navigate", {"url": self._url}), *self._calls])
        self._arrived.set()
        return Reply(json.dumps(prompt.body["messages"][2:]), pause=self._thinking)

    def read(self):
        return read_run(self.http, self.run)

    def cancel(self):
        self.http.post(f"/api/runs/{self.run['id']}/cancel")

    def finish(self):
        self._thinking.set()
        return wait_for(lambda: (run := self.read())["status"] == "complete" and run)["output"]

    def operator(self, *tools, by=None, **fields):
        wanted = {"allowed_tools": tools or TOOLS, "allowed_origins": [DASHBOARD], **fields}
        reply = (by or self.http).post(self.path, json=wanted)
        assert reply.status_code == 201, reply.text
        return self.holding(reply.json())

    def holding(self, grant):
        return Operator(grant, self._closing.enter_context(client("", grant["token"])))

    def audit(self, operator):
        entries = self.http.get(f"{self.path}/audit?per_page=500").json()["entries"]
        return [entry for entry in reversed(entries) if entry["access_id"] == operator.id]

    def revoke(self, operator):
        return self.http.delete(f"{self.path}/{operator.id}")


class Operator:
    def __init__(self, grant, http):
        self.grant, self.id, self.http = grant, grant["access_id"], http

    def post(self, body, **options):
        return self.http.post(self.grant["control_url"], json=body, **options)

    def send(self, tool, **arguments):
        return self.post({"tool": tool, "arguments": arguments})

    def do(self, tool, **arguments):
        reply = self.send(tool, **arguments)
        assert reply.status_code == 200, reply.text
        return reply.json()["result"]

    def take_over(self):
        self.do("interrupt")
        wait_for(lambda: self.do("status")["intervention"] == {"state": "paused"})
        return self

    def socket(self, query="", **options):
        return open_socket(self.grant["stream_url"] + query, proxy=None, compression=None, close_timeout=0.1, **options)

    @contextmanager
    def stream(self, **options):
        with self.socket(**{"max_queue": None} | options) as socket:
            socket.send(json.dumps({"type": "authenticate", "token": self.grant["token"]}))
            yield socket


def next_message(socket, type=None, **fields):
    while True:
        if isinstance(text := socket.recv(10), str):
            message = json.loads(text)
            if type in (None, message["type"]) and fields.items() <= message.items():
                return message


def next_frame(socket, seconds=10):
    while not isinstance(message := socket.recv(seconds), bytes):
        pass
    return message


def closing_code(socket):
    error = next_message(socket, "error")
    with pytest.raises(ConnectionClosed) as closed:
        socket.recv(10)
    assert closed.value.rcvd.code == 4001
    assert error["message"]
    return error["code"]
