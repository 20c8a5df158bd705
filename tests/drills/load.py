"""Steady work of every kind, sent through each server in turn, and a ledger of what was acknowledged."""

import base64
import secrets
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import cycle

import httpx
from sqlalchemy import insert

from pilothouse.core.database import DEFAULT_TENANT
from pilothouse.core.errors import Overloaded
from tests.drills.chores import CHORE_JOB, CHORES
from tests.support.agents import UNDER_WAY, agent_named
from tests.support.generations import observed
from tests.support.processes import wait_for
from tests.support.replays import PRESENT, new_suite
from tests.support.spans import PROTOBUF, request_bytes, simple

SCENARIOS, SECONDS_BETWEEN_STEPS = 8, 0.3


@dataclass
class Ledger:
    # By trace id, the picture that it carried or None.
    traces: dict = field(default_factory=dict)
    # Each run's prompt is a token of its own. A request that got no reply may still have started one.
    tokens: set = field(default_factory=set)
    runs: dict = field(default_factory=dict)
    # By run id, how many approvals were acknowledged.
    approvals: Counter = field(default_factory=Counter)
    evaluation_runs: list = field(default_factory=list)
    chores: list = field(default_factory=list)
    # By the kind of work and the error's code.
    refusals: Counter = field(default_factory=Counter)
    # Errors that gave the client nothing to act on.
    unclear: list = field(default_factory=list)

    def counts(self):
        return [len(each) for each in (self.traces, self.runs, self.approvals, self.chores)]


class Load:
    """In `with`. As that ends, no new work is sent, and all that was begun is seen through."""

    def __init__(self, ground):
        self.ground, self.ledger = ground, Ledger()
        self.clients = [ground.cluster.client(server) for server in ground.cluster.servers]
        self.http = self.clients[0]
        self.agent_name = f"desk-{secrets.token_hex(4)}"
        self._next_client = cycle(self.clients)
        self._enough, self._over = threading.Event(), threading.Event()
        self._threads = ThreadPoolExecutor(6)

    def __enter__(self):
        self.clerk = agent_named(self.http, "Clerk")
        scenarios = [{"key": f"s{number}", "prompt": f"order-{number}"} for number in range(SCENARIOS)]
        self.suite = new_suite(self.http, agent_named(self.http, "Reader"), scenarios)
        self._send_trace()
        rule = {"agent_id": observed(self.http, self.agent_name)["id"], "name": "All", "criteria": PRESENT}
        rule |= {"sample_rate": 1, "quiet_seconds": 0, "look_back_hours": 1}
        self.rule = self.http.post("/api/live_scoring/rules", json={"rule": rule}).raise_for_status().json()["rule"]
        steps = [self._send_trace, self._send_picture, self._start_run, self._evaluate, self._order_chore]
        self._sending = [self._threads.submit(self._repeat, step, self._enough) for step in steps]
        self._approving = self._threads.submit(self._repeat, self._approve, self._over)
        return self

    def __exit__(self, failure, *_):
        self._enough.set()
        try:
            if not failure:
                for sender in self._sending:
                    sender.result(120)
                with suppress(AssertionError):  # What never ends is counted as lost.
                    wait_for(lambda: time.sleep(0.2) or not self._unfinished_runs(), 90)
        finally:
            self._over.set()
            self._threads.shutdown()
        self._approving.result()

    def wait_for_progress(self, steps=3):
        """Until more work of every kind has been acknowledged."""
        goals = [count + steps for count in self.ledger.counts()]

        def has_progressed():
            for each in [*self._sending, self._approving]:
                assert not each.done(), each.result()
            return all(count >= goal for count, goal in zip(self.ledger.counts(), goals, strict=True))

        wait_for(has_progressed, 120)

    def _repeat(self, step, until):
        while not until.wait(SECONDS_BETWEEN_STEPS):
            step()

    def _ask(self, kind, method, path, **options):
        """The reply, if it is an acknowledgement."""
        try:
            reply = next(self._next_client).request(method, path, **options)
        except httpx.TransportError:
            self.ledger.refusals[kind, "no reply"] += 1
            return None
        if reply.status_code == 503 and "Retry-After" in reply.headers:
            is_json = reply.headers["Content-Type"] == "application/json"
            says_full = "disk is full" in reply.text
            self.ledger.refusals[kind, "disk_full" if says_full else reply.json()["code"] if is_json else "busy"] += 1
        elif not reply.is_success and (kind, reply.status_code) != ("approval", 409):
            self.ledger.unclear.append(f"{method} {path}: {reply.status_code} {reply.text}")
        return reply if reply.is_success else None

    def _send_trace(self, picture=None):
        """Again until it is taken, as an exporter does."""
        asked = f"data:image/png;base64,{base64.b64encode(picture).decode()}" if picture else secrets.token_hex(900)
        trace = simple(asked, f"The answer for {self.agent_name}", self.agent_name, ago=3)
        body, kind = request_bytes(trace.spans), "picture" if picture else "trace"
        while not self._ask(kind, "POST", "/v1/traces", content=body, headers=PROTOBUF):
            if self._over.wait(SECONDS_BETWEEN_STEPS):
                return
        self.ledger.traces[trace.id] = picture

    def _send_picture(self):
        self._send_trace(b"\x89PNG" + secrets.token_bytes(9000))

    def _start_run(self):
        self.ledger.tokens.add(token := secrets.token_hex(8))
        conversation = self._ask("run", "POST", f"/api/agents/{self.clerk['id']}/conversations", json={})
        body = {"prompt": token, "context_id": conversation and conversation.json()["conversation"]["id"]}
        if conversation and (reply := self._ask("run", "POST", f"/api/agents/{self.clerk['id']}/execute", json=body)):
            self.ledger.runs[token] = reply.json()["run"]["id"]

    def _approve(self):
        waiting = self._ask("approval", "GET", "/api/input_requests")
        for request in waiting.json()["input_requests"] if waiting else ():
            if self._ask("approval", "POST", f"/api/input_requests/{request['id']}/answer", json={"answer": True}):
                self.ledger.approvals[request["run_id"]] += 1

    def _evaluate(self):
        if self.ledger.evaluation_runs:
            last = self._ask("evaluation", "GET", self.ledger.evaluation_runs[-1])
            if not last or last.json()["run"]["status"] in UNDER_WAY:
                return
        if reply := self._ask("evaluation", "POST", f"{self.suite}/run", json={"concurrency": 2}):
            self.ledger.evaluation_runs.append(f"{self.suite}/runs/{reply.json()['run']['id']}")

    def _order_chore(self):
        platform, id = self.ground.platform, secrets.token_hex(8)
        with suppress(Overloaded):
            with platform.database.write(DEFAULT_TENANT) as session:
                session.connection().execute(insert(CHORES).values(id=id, tenant_id=DEFAULT_TENANT, times_done=0))
                platform.jobs.enqueue(session, CHORE_JOB, id=id)
            self.ledger.chores.append(id)

    def _unfinished_runs(self):
        statuses = (*UNDER_WAY, "awaiting_input")
        return any(self.http.get("/api/runs", params={"status": each}).json()["runs"] for each in statuses)
