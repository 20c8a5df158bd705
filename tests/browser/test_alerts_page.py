import pytest
from playwright.sync_api import expect

from pilothouse import LocalOnly
from tests.browser.accessibility import PHONE, check
from tests.browser.screens import button, region
from tests.support.agents import calling, connect, new_agent, run, settled
from tests.support.alerts import new_channel
from tests.support.hosting import asgi_client
from tests.support.local_server import Answer
from tests.support.receivers import Receiver
from tests.support.spans import send, simple

pytestmark = pytest.mark.slow


def test_a_channel_and_an_alert_are_made_tested_and_seen_from_metrics(hosted, visit):
    http = hosted(auth=LocalOnly())
    send(http, *(simple(error="Boom") for _ in range(10)))
    page = visit(f"{http.base_url}/alerts")
    with Receiver() as receiver:
        button(page, "New channel").click()
        page.get_by_label("Name").fill("On <b>call</b>")
        button(page, "Mail").click()
        expect(page.get_by_text("Mail is not set up")).to_be_visible()
        button(page, "Webhook").click()
        page.get_by_label("URL").fill(receiver.url)
        page.keyboard.press("Enter")
        expect(page.get_by_role("dialog")).to_contain_text("whsec_")
        button(page, "Done").click()
        receiver.answers = [Answer(404, b"no_service")]
        for outcome in ("The receiver answered 404: no_service", "The test was delivered"):
            button(page, "Test On <b>call</b>").click()
            expect(page.get_by_role("list", name="Channels")).to_contain_text(outcome)

        button(page, "New alert").click()
        page.get_by_label("Name").fill("Errors")
        page.get_by_role("combobox", name="Agent").fill("de")
        page.get_by_role("option", name="desk").click()
        check(page, "[role=dialog]")
        button(page, "Create alert").click()
        expect(page.get_by_role("list", name="Alerts")).to_contain_text("100% over 10 requests")
        expect(page.get_by_role("row").filter(has_text="Errors is firing")).to_contain_text("Delivered")
        check(page)

        page.goto(receiver.received[-1].json["data"]["url"])
        expect(region(page, "Firing alerts")).to_contain_text("Errors is firing")
        check(page)
        region(page, "Firing alerts").get_by_role("link", name="Alerts").click()
        button(page, "Actions for Errors").click()
        button(page, "Edit").click()
        page.get_by_label("Figure").select_option("Cost")
        button(page, "Save").click()
        expect(page.get_by_role("list", name="Alerts")).to_contain_text("Cost above $10")
        assert receiver.wait_for(4)[-1].json["type"] == "alert.recovered"


def test_a_notices_link_lands_on_the_approval_on_a_phone(new_console, model, visit):
    console = new_console(auth=LocalOnly())
    with asgi_client(console.wrap_asgi(None, "/ops"), "/ops") as http, Receiver() as receiver:
        new_channel(http, receiver)
        connect(http, model)
        model.script = calling(("request_approval", {"action": "Refund order 1042"}))
        paused = run(http, new_agent(http, tools=["ask"]), "\n\n".join(["A long story."] * 12))
        page = visit(receiver.wait_for(1)[0].json["data"]["url"], viewport=PHONE | {"height": 600})
        expect(button(page, "Approve")).to_be_in_viewport()
        button(page, "Approve").click()
        expect(page.get_by_text("Complete", exact=True)).to_be_visible()
        assert settled(http, paused)["status"] == "complete"
