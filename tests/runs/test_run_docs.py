"""The examples in the README, docs/runs.md and docs/input-requests.md, run as they stand."""

import re

from tests.support.agents import agent_named, answer, calling, connect, new_agent, run, settled
from tests.support.hosting import asgi_client
from tests.support.processes import REPOSITORY


def examples(page):
    return re.findall(r"```python\n(.*?)```", (REPOSITORY / "docs" / page).read_text(), re.DOTALL)


def test_the_examples(model, monkeypatch, tmp_path, request):
    monkeypatch.setenv("PILOTHOUSE_DATA_DIR", str(tmp_path))
    *declarations, client = examples("runs.md")
    shop = {"__name__": "shop"}
    exec("\n".join(declarations + examples("input-requests.md")), shop)
    request.addfinalizer(shop["console"].close)
    with asgi_client(shop["console"]) as http:
        connect(http, model)
        model.script = calling(("order_status", {"order_id": 1}), ("refund", {"order_id": 1042}))
        exec(client.replace("http://127.0.0.1:4318", str(http.base_url)), shop)
        assert "no such order" in settled(http, shop["run"])["output"]
        assert shop["ORDERS"] == {1042: "refunded"}

        model.script = calling(("final_result", {"urgent": True}))
        assert run(http, agent_named(http, "Triage"))["output"] == '{"urgent":true}'
        assert run(http, agent_named(http, "Shout"), "hi")["output"] == "HI"

        model.script = calling(("connect_carrier", {}))
        asking = run(http, new_agent(http, tools=["connect_carrier"]))
        for value in ("Post", "made-up-token-77", True):
            answer(http, settled(http, asking)["input_requests"][0], value)
        assert settled(http, asking)["output"] == "Connected to Post with [REDACTED]"


def test_the_readme(model, monkeypatch, tmp_path, request):
    monkeypatch.setenv("PILOTHOUSE_DATA_DIR", str(tmp_path))
    shop = {"__name__": "shop"}
    exec(*examples("../README.md"), shop)
    request.addfinalizer(shop["console"].close)
    with asgi_client(shop["console"]) as http:
        http.post(
            "/api/provider_keys", json={"provider": "anthropic", "base_url": model.url, "credential": "made-up-key"}
        )
        model.script = calling(("refund", {"order_id": 7}))
        paused = run(http, agent_named(http, "Support"))
        answer(http, paused["input_requests"][0])
        assert "Order 7 is refunded." in settled(http, paused)["output"]
