"""Short ways to make an evaluation, run it, and publish a report of one."""

import secrets

from tests.support.replays import finished, start_suite


def new_suite(http, agent, text="Where is my order?", name="Desk", **fields):
    """Its path. It has not run."""
    body = {"agent_id": agent["id"], "name": name, "scenarios_text": text, "run": False, **fields}
    reply = http.post("/api/evaluations", json={"evaluation": body})
    assert reply.status_code == 201, reply.text
    return f"/api/evaluations/{reply.json()['evaluation']['id']}"


def read(http, path, **query):
    reply = http.get(path, params=query)
    assert reply.status_code == 200, reply.text
    return reply.json()


def run_suite(http, suite, **selection):
    """The run, once it has ended."""
    return finished(http, start_suite(http, suite, **selection))


def result(key, model="gpt-4o-mini", status="passed", **fields):
    return {"scenario_key": key, "label": model, "provider": "openai", "model": model, "status": status, **fields}


def publish(http, results, suite="Published", agent="Reporter", **report):
    """The paths of its evaluation and of its run."""
    models = {each["label"]: {"provider": each["provider"], "model": each["model"]} for each in results}
    envelope = {"version": 1, "run_id": secrets.token_hex(), "source": "ci", "agent_name": agent, "suite": suite}
    reply = http.post(
        "/api/evaluation_reports", json=envelope | {"report": {"models": models, "results": results, **report}}
    )
    assert reply.status_code == 201, reply.text
    path = f"/api/evaluations/{reply.json()['evaluation_id']}"
    return path, f"{path}/runs/{reply.json()['id']}"
