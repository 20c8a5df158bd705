"""A newcomer's whole path, on a real server that is killed on the way."""

import json
import os

from playwright.sync_api import expect

from tests.browser.bench import cards, conversation, ended, say, turns
from tests.browser.screens import button, region
from tests.support.model_server import Reply, in_turn
from tests.support.processes import REPOSITORY

SHOP = '''
from pathlib import Path

from pilothouse import LocalOnly, Pilothouse

console = Pilothouse(auth=LocalOnly())


@console.tool(approval=True)
def refund(order_id: int) -> str:
    """Refund an order in full."""
    with Path(__file__).with_name("refunds").open("a") as ledger:
        print(order_id, file=ledger)
    return "refunded"
'''
SALES = {"name": "sales.csv", "mimeType": "text/csv", "buffer": b"region,revenue\nEMEA,1240\nAPAC,710\n"}
CHART = {"type": "chart", "chart": "bar", "title": "Revenue by region", "x": "region", "series": ["revenue"]}
DATA = [{"region": "EMEA", "revenue": 1240}, {"region": "APAC", "revenue": 710}]


def test_a_refund_approved_after_a_restart_is_one_run_one_trace_and_one_refund(serve, model, visit, tmp_path):
    model.script = in_turn(
        Reply(tool_calls=[("render_ui", {"blocks": [CHART | {"data": DATA}]})]),
        Reply("EMEA leads."),
        Reply(tool_calls=[("refund", {"order_id": 1042})]),
        Reply("Order 1042 is refunded."),
    )
    (tmp_path / "shop.py").write_text(SHOP)
    path = os.pathsep.join([str(tmp_path), str(REPOSITORY / "src")])
    server = serve("--app", "shop:console", env=model.environment | {"PYTHONPATH": path})
    page = visit(f"{server.url}/agents/new", expecting=["net::ERR"])
    page.get_by_label("Name", exact=True).fill("Support")
    page.get_by_label("Generative UI", exact=True).click()
    page.get_by_label("refund", exact=True).click()
    button(page, "Create agent").click()
    page.get_by_role("link", name="Run Agent").first.click()

    page.locator("input[type=file]").set_input_files(SALES)
    say(page, "Chart this")
    ended(page, 1)
    assert "EMEA,1240" in json.dumps(model.prompts[0].body)
    expect(turns(page, "Assistant").get_by_text("Revenue by region").first).to_be_visible()
    say(page, "Refund order 1042")
    expect(cards(page)).to_contain_text("1042")

    server.kill()
    server.restart()
    assert not (tmp_path / "refunds").exists()
    button(page, "Approve").click()
    ended(page, 2)
    expect(conversation(page)).to_contain_text("Order 1042 is refunded.")
    expect(turns(page, "User")).to_have_count(2)
    conversation(page).get_by_role("link", name="Trace").last.click()
    expect(region(page, "Conversation").get_by_role("article", name="Tool call refund")).to_contain_text("refunded")

    assert (tmp_path / "refunds").read_text() == "1042\n"
    with server.client() as http:
        refunding, _ = http.get("/api/runs").json()["runs"]
        (trace,) = http.get("/api/traces?q=1042").json()["traces"]
    assert (refunding["status"], refunding["trace_id"].replace("-", "")) == ("complete", trace["trace_id"])
