"""Short ways to replay scenarios on the stand-in model."""

from itertools import count

from tests.support.agents import UNDER_WAY
from tests.support.processes import wait_for

_numbers = count(1)
PRESENT = [{"type": "response_present"}]


def new_suite(http, agent, scenarios, **fields):
    body = {"agent_id": agent["id"], "name": f"Suite {next(_numbers)}", "criteria": PRESENT, "run": False}
    reply = http.post("/api/evaluations", json={"evaluation": body | {"scenarios": scenarios} | fields})
    assert reply.status_code == 201, reply.text
    return f"/api/evaluations/{reply.json()['evaluation']['id']}"


def start_suite(http, suite, **selection):
    reply = http.post(f"{suite}/run", json=selection)
    assert reply.status_code == 202, reply.text
    return f"{suite}/runs/{reply.json()['run']['id']}"


def read(http, run):
    return http.get(run).raise_for_status().json()["run"]


def finished(http, run):
    return wait_for(lambda: (now := read(http, run))["status"] not in UNDER_WAY and now)


def replay(http, agent, scenarios, **fields):
    """The finished run of a new suite."""
    return finished(http, start_suite(http, new_suite(http, agent, scenarios, **fields)))


def last_words(prompt):
    """The user's latest message, in a request for a chat completion."""
    return next(each["content"] for each in reversed(prompt.body["messages"]) if each["role"] == "user")
