"""Short ways to make an agent on a stand-in model, and to run it."""

from tests.support.model_server import Reply
from tests.support.processes import wait_for

UNDER_WAY = ("pending", "running")


def connect(http, model):
    """Makes the stand-in `model` this tenant's OpenAI."""
    key = {"provider": "openai", "base_url": f"{model.url}/v1", "credential": "sk-made-up-for-tests"}
    http.post("/api/provider_keys", json=key).raise_for_status()


def new_agent(http, name="Helper", **fields):
    reply = http.post("/api/agents", json={"agent": {"name": name, **fields}})
    assert reply.status_code == 201, reply.text
    return reply.json()["agent"]


def run(http, agent, prompt="Hello", **fields):
    """The run, once it has ended or paused."""
    reply = http.post(f"/api/agents/{agent['id']}/test", json={"prompt": prompt, **fields})
    assert reply.status_code == 200, reply.text
    return reply.json()["run"]


def start(http, agent, prompt="Hello", **fields):
    reply = http.post(f"/api/agents/{agent['id']}/execute", json={"prompt": prompt, **fields})
    assert reply.status_code == 202, reply.text
    return reply.json()["run"]


def read_run(http, run):
    return http.get(f"/api/runs/{run['id']}").raise_for_status().json()["run"]


def settled(http, run):
    return wait_for(lambda: (now := read_run(http, run))["status"] not in UNDER_WAY and now)


def calling(*calls):
    """A script that makes these calls, each a name and its arguments, and then says what came back."""
    return lambda prompt: (
        Reply(" | ".join(prompt.tool_results)) if prompt.tool_results else Reply(tool_calls=list(calls))
    )


def agent_named(http, name):
    return next(agent for agent in http.get("/api/agents").json()["agents"] if agent["name"] == name)


def answer(http, request, value=None):
    return http.post(f"/api/input_requests/{request['id']}/answer", json={"answer": value})


def trace_of(http, run):
    return http.get(f"/api/traces/{run['trace_id']}").raise_for_status().json()["trace"]
