"""Short ways to put a question to a stand-in model."""

import json

from tests.support.agents import connect
from tests.support.model_server import Reply, in_turn

PATH = "/api/dashboard_assistant"


def question(message="Why did it fail?", provider="openai", **fields):
    return {
        "message": message,
        "provider": provider,
        "model": "gpt-4o-mini",
        "consent": {"provider": provider},
    } | fields


def ask(http, model, *calls, said="Here is why.", **fields):
    """The model makes these calls at once, and then answers."""
    connect(http, model)
    model.prompts.clear()
    model.script = in_turn(*([Reply(tool_calls=list(calls))] if calls else []), Reply(said))
    reply = http.post(PATH, json=question(**fields))
    assert reply.status_code == 200, reply.text
    return reply.json()


def told(model):
    return [json.loads(result) for result in model.prompts[-1].tool_results]


def sent(model):
    return json.dumps([prompt.body for prompt in model.prompts], ensure_ascii=False)


def codes(card):
    return {each["code"] for each in card["disclosures"]}


def id_in(path):
    return path.rpartition("/")[2]
