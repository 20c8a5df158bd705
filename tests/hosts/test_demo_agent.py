"""The support agent of `pilothouse demo`, on a console without the demo's traffic."""

import json
import re

import pytest

from pilothouse import LocalOnly
from pilothouse.app.demo.models import price_scripted_models
from pilothouse.app.demo.support.agent import add_support_agent
from tests.support.agents import run, settled
from tests.support.model_server import Reply


@pytest.fixture
def shop(hosted):
    http = hosted(auth=LocalOnly())
    add_support_agent(http.console)
    [http.agent] = http.get("/api/agents").json()["agents"]
    return http


def fenced(output):
    return json.loads(re.search(r"```ui\n(.*)\n```", output)[1])


def drawn(http, run):
    messages = http.get(f"/api/runs/{run['id']}").json()["messages"]
    return next(each["tool_arguments"]["blocks"] for each in messages if each["tool_name"] == "render_ui")


@pytest.mark.slow
def test_the_script_says_what_it_can_do_and_does_each(shop):
    lost = run(shop, shop.agent, "What is the meaning of life?")

    assert (lost["provider"], lost["model"]) == ("scripted", "scripted-demo-model")
    assert lost["cost"] == pytest.approx((lost["input_tokens"] * 3 + lost["output_tokens"] * 15) / 1e6)
    assert lost["cost"] > 0
    assert "scripted model" in lost["output"]
    sales, order, stock, refund = (run(shop, shop.agent, offer) for offer in fenced(lost["output"])[0]["options"])
    stats, by_week, by_category = drawn(shop, sales)
    for chart in (by_week, by_category):
        assert f"${sum(point['revenue'] for point in chart['data']):,.0f}" == stats["items"][0]["value"]
    assert fenced(order["output"])[0]["title"] == "Order 1042"
    assert fenced(stock["output"])[0]["rows"][0] == ["Canister stove", "Kitchen", "$49.00", 0]
    assert fenced(refund["output"])[0]["type"] == "form"
    assert "was not found" in run(shop, shop.agent, "Where is order 7?")["output"]


def test_a_price_that_the_user_set_outlasts_a_start(shop):
    shop.put("/api/prices", json={"model": "scripted-demo-model", "input": 0, "output": 0}).raise_for_status()
    price_scripted_models(shop.console.traces)
    assert run(shop, shop.agent, "Hello")["cost"] == 0


def test_a_refund_waits_for_approval_and_is_made_once(shop):
    def decided(decision):
        waiting = run(shop, shop.agent, "Refund request\nOrder number: 1042\nReason: It never arrived")
        [request] = waiting["input_requests"]
        assert request["arguments"] == {"order_id": 1042, "reason": "It never arrived"}
        shop.post(f"/api/input_requests/{request['id']}/{decision}").raise_for_status()
        return settled(shop, waiting)["output"]

    assert "could not complete" in decided("decline")
    assert "refund number 1" in decided("answer")
    assert "refunded already" in run(shop, shop.agent, "refund #1042")["output"]


def test_it_charts_a_csv_as_people_save_one(shop):
    def attach(content):
        files = {"attachments[]": ("sales (1).csv", content.encode(), "text/csv")}
        return shop.post(f"/api/agents/{shop.agent['id']}/test", data={"prompt": "Chart"}, files=files).json()["run"]

    for content in (
        'id,region,revenue\n1,EMEA,"$1,200"\n2,APAC,700\n3,EMEA,50.5\n',
        "\ufeff\r\nid; region ;revenue\r\n1;EMEA;1200\r\n\r\n2;APAC;700\r\n3;EMEA;50.5\r\n4;APAC\r\n",
    ):
        [chart] = drawn(shop, attach(content))
        assert chart["data"] == [{"region": "EMEA", "revenue": 1250.5}, {"region": "APAC", "revenue": 700}]
    for content in ("", "Dear diary,\nnothing happened"):
        assert "no column of numbers" in attach(content)["output"]


@pytest.mark.parametrize("provider", ["openai", "my-host"])
def test_a_real_model_takes_over_as_soon_as_a_key_is_set(shop, model, provider):
    model.script = lambda _: Reply("A real answer.")
    key = {"provider": provider, "base_url": f"{model.url}/v1", "credential": "sk-made-up-for-tests"}
    shop.post("/api/provider_keys", json=key).raise_for_status()

    real = run(shop, shop.agent)

    assert (real["provider"], real["model"], real["output"]) == (provider, "gpt-5-mini", "A real answer.")
    assert {"refund_order", "find_orders", "render_ui"} <= set(model.prompts[0].tools)
    shop.delete(f"/api/provider_keys/{provider}").raise_for_status()
    assert run(shop, shop.agent)["provider"] == "scripted"
