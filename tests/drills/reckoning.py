"""Holds a load's ledger against what the console has, and against the marks that its tools left."""

import time
from collections import Counter
from contextlib import suppress
from hashlib import sha256

from sqlalchemy import select

from tests.drills.chores import CHORES
from tests.drills.load import SCENARIOS
from tests.support.agents import UNDER_WAY
from tests.support.processes import wait_for
from tests.support.replays import read

UNKNOWN = "outcome of this call is unknown"
ROLES = ["user", "assistant", "tool", "assistant", "tool", "assistant"]


class Reckoning:
    def __init__(self, load):
        self._load, self._ledger, self._http = load, load.ledger, load.http
        self.lost, self.repeated, self.cut_off = [], [], 0
        self._effects = Counter((tool, token) for tool, token, _ in load.ground.noted("effects"))
        self._check_traces()
        self._check_runs()
        self._check_evaluations()
        self._check_jobs()

    def row(self, name):
        ledger = self._ledger
        return {
            "name": name,
            "acknowledged": sum(ledger.counts()) + SCENARIOS * len(ledger.evaluation_runs),
            "refused": ledger.refusals.total(),
            "cut_off": self.cut_off,
            "lost": self.lost,
            "repeated": self.repeated,
            "unclear": ledger.unclear,
        }

    def _expect(self, what, found, wanted):
        if found != wanted:
            (self.lost if found < wanted else self.repeated).append(f"{what}: {found} for {wanted}")

    def _listed(self, **filters):
        page = self._http.get("/api/traces", params=filters | {"per_page": 500}).raise_for_status().json()
        return page["traces"] + (
            self._listed(**filters | {"before": page["next_before"]}) if page["next_before"] else []
        )

    def _check_traces(self):
        name, sent = self._load.agent_name, self._ledger.traces
        spans = {row["trace_id"]: row["span_count"] for row in self._listed(agent=name)}
        for trace_id, picture in sent.items():
            self._expect(f"spans of the trace {trace_id}", spans.get(trace_id, 0), 2)
            path = picture and f"/api/traces/{trace_id}/files/{sha256(picture).hexdigest()[:32]}.png"
            if picture and self._http.get(path).content != picture:
                self.lost.append(f"the picture of the trace {trace_id}")
        self._expect("traces that a search finds", len(self._listed(q=f"answer {name}")), len(sent))
        for http in self._load.clients:
            totals = http.get("/api/metrics", params={"agent": name}).raise_for_status().json()["totals"]
            self._expect("requests in a server's metrics", totals["requests"], len(sent))

    def _check_runs(self):
        for token in self._ledger.tokens:
            if run_id := self._ledger.runs.get(token):
                self._check_run(token, run_id)
            else:
                self.repeated += [
                    f"{tool} for {token}" for tool in ("notify", "refund") if self._effects[tool, token] > 1
                ]

    def _check_run(self, token, run_id):
        found = self._http.get(f"/api/runs/{run_id}").json()
        if (status := found.get("run", {}).get("status")) != "complete":
            self.lost.append(f"the run {run_id}, which is {status}: {found.get('run', found)['error']}")
            return
        self._expect(f"messages of the run {run_id}", len(found["messages"]), len(ROLES))
        self._expect(f"approvals of the run {run_id}", self._ledger.approvals[run_id] or 1, 1)
        trace = self._http.get(f"/api/traces/{found['run']['trace_id']}").json().get("trace", {})
        self._expect(
            f"traced steps of the run {run_id}", trace.get("llm_calls", 0) + trace.get("tool_call_count", 0), 5
        )
        for tool, told in zip(("notify", "refund"), found["run"]["output"].split(" | "), strict=True):
            # A call that was cut off may not have begun. The model is told so, and it is not made again.
            self.cut_off += (is_unknown := UNKNOWN in told)
            self._expect(f"{tool} for the run {run_id}", self._effects[tool, token] or int(is_unknown), 1)

    def _check_evaluations(self):
        for path in self._ledger.evaluation_runs:
            run = _settled(lambda path=path: read(self._http, path), lambda run: run["status"] not in UNDER_WAY)
            if run["status"] != "complete":
                self.lost.append(f"{path}, which is {run['status']}: {run.get('error')}")
            self._expect(f"results of {path}", len(run["results"]), SCENARIOS)
            self._expect(f"passes of {path}", run["passed"], SCENARIOS)

    def _check_jobs(self):
        def chores():
            with self._load.ground.platform.database.across_tenants() as connection:
                return dict(connection.execute(select(CHORES.c.id, CHORES.c.times_done)).all())

        def scored():
            return self._http.get(f"/api/live_scoring/rules/{self._load.rule['id']}/scores").json()["overall"]["scored"]

        times_done, traces = _settled(chores, lambda done: all(done.values())), len(self._ledger.traces)
        for id in self._ledger.chores:
            self._expect(f"the job {id}", times_done.get(id, 0), 1)
        self._expect("live scores", _settled(scored, lambda count: count >= traces), traces)


def _settled(look, is_final):
    with suppress(AssertionError):
        wait_for(lambda: is_final(look()) or time.sleep(0.2), 60)
    return look()
