import json

import pytest

from tests.support.agents import connect, new_agent, run, settled
from tests.support.model_server import Reply, in_turn

BLOCKS = ["card", "stat", "stats", "table", "chart", "list", "progress", "form", "choices", "image", "callout", "code"]


def test_render_ui_teaches_every_block_and_takes_any_field(use, model):
    blocks = [{"type": "stat", "label": "Orders", "value": 3}, {"type": "card"}]
    assert use("render_ui", blocks=blocks) == {"rendered": True, "blocks": 2}
    assert "type" in use("render_ui", blocks=[{"label": "Orders"}])["error"]
    (offered,) = [
        tool["function"] for tool in model.prompts[0].body["tools"] if tool["function"]["name"] == "render_ui"
    ]
    assert [name for name in BLOCKS if f"- {name} {{" in offered["description"]] == BLOCKS
    assert offered["parameters"]["properties"]["blocks"]["items"]["additionalProperties"] is True


@pytest.mark.parametrize(
    ("call", "kind", "answer", "result"),
    [
        (("ask_user", {"question": "Which city?"}), "text", "Oslo", {"answer": "Oslo"}),
        (("ask_user", {"question": "Size?", "options": ["S", " L ", "S", ""]}), "choice", "L", {"answer": "L"}),
        (("request_approval", {"action": "Send the mail"}), "confirm", True, {"approved": True}),
    ],
)
def test_asking(api, model, call, kind, answer, result):
    connect(api, model)
    model.script = in_turn(Reply(tool_calls=[call]), Reply("Done."))
    paused = run(api, new_agent(api, tools=["ask"]))
    (request,) = api.get("/api/input_requests").json()["input_requests"]
    assert (request["kind"], request["options"]) == (kind, ["S", "L"] if kind == "choice" else None)
    api.post(f"/api/input_requests/{request['id']}/answer", json={"answer": answer}).raise_for_status()
    assert settled(api, paused)["status"] == "complete"
    assert [json.loads(each) for each in model.prompts[-1].tool_results] == [result]
