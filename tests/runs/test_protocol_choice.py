"""Which of OpenAI's two APIs an agent is asked over, on a host that is not OpenAI's own."""

import pytest

from tests.support.agents import connect, new_agent, run
from tests.support.model_server import Reply, in_turn


@pytest.mark.parametrize(
    ("fields", "path"),
    [
        ({"model": "gpt-6.1-terra", "tools": ["ask"]}, "/v1/responses"),
        ({"model": "gpt-6.1-terra", "tools": ["ask"], "model_config": {"api": "chat"}}, "/v1/chat/completions"),
        ({"model": "gpt-6.1-terra"}, "/v1/chat/completions"),
        ({"model": "gpt-5.4", "tools": ["ask"]}, "/v1/chat/completions"),
    ],
)
def test_a_model_is_offered_its_tools_over_an_api_that_takes_them(api, model, fields, path):
    connect(api, model)
    model.script = in_turn(Reply("Hello."))
    ended = run(api, new_agent(api, provider="openai", **fields))
    assert (ended["status"], ended["output"]) == ("complete", "Hello."), ended["error_message"]
    assert [prompt.path for prompt in model.prompts] == [path]
