"""Short ways to run a prompt in the playground."""

import json

HELLO = [{"role": "user", "content": "Hello"}]


def comparison(*models, **prompt):
    """The request's body. Each model is `provider:name`."""
    choices = [dict(zip(("provider", "model"), each.split(":", 1), strict=True)) for each in models]
    return {"messages": HELLO, **prompt, "models": choices}


def events_of(reply):
    return (json.loads(line[6:]) for line in reply.iter_lines() if line.startswith("data: "))


def compare(http, *models, **prompt):
    """Each model's answer, in order."""
    reply = http.post("/api/playground/runs", json=comparison(*models, **prompt))
    assert reply.status_code == 200, reply.text
    answers = {event["index"]: event["answer"] for event in events_of(reply) if event["type"] == "answer"}
    return [answers[index] for index in range(len(models))]
