"""The examples in docs/replays.md, run as they stand."""

import re

from tests.support.agents import connect, new_agent
from tests.support.hosting import asgi_client
from tests.support.model_server import Reply, in_turn
from tests.support.processes import REPOSITORY
from tests.support.replays import replay


def example(language):
    return re.search(rf"```{language}\n(.*?)```", (REPOSITORY / "docs/replays.md").read_text(), re.DOTALL)[1]


def test_the_examples(model, monkeypatch, tmp_path, request):
    monkeypatch.setenv("PILOTHOUSE_DATA_DIR", str(tmp_path))
    host = {"__name__": "host"}
    exec(example("python"), host)
    request.addfinalizer(host["console"].close)
    host["console"].tool(lambda: 1 / 0, name="refund", approval=True)
    with asgi_client(host["console"]) as http:
        agent = new_agent(http, tools=["refund", "ask"])
        [result] = replay(http, agent, [{"prompt": "Hi", "tools": ["look_up"]}], name="Nightly")["results"]
        assert (result["status"], result["cost"], result["cost_source"]) == ("passed", 0.002, "reported")
        assert result["answer"] == f"{agent['model']} was asked: Hi"

        connect(http, model)
        asking = Reply(tool_calls=[("ask_user", {"question": "Which order?"})])
        model.script = in_turn(asking, Reply(tool_calls=[("refund", {})]), Reply("Done."), Reply("It was $40."))
        [result] = replay(http, agent, None, scenarios_text=example("yaml"))["results"]
        assert (result["status"], result["answer"]) == ("passed", "It was $40.")
        assert model.prompts[2].tool_results[-1] == "Refunded $40."
