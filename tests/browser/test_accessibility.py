"""Every page passes axe-core in both themes, and fits a phone."""

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import PHONE, check
from tests.browser.runs import exchange, order_run, send
from tests.browser.screens import button, rows


@pytest.mark.slow
def test_pages_with_traffic(serve, visit):
    demo = serve(env={"PILOTHOUSE_DEMO": "true"})
    run = order_run()
    span = run.spans[1]["spanId"]
    with demo.client() as client:
        failures = [exchange("Pay", agent="Billing", ago=9000, error="Timed out") for _ in range(6)]
        send(client, run, *failures, *(exchange("Hi", model="house-model", ago=n * 9000) for n in range(20)))
        client.post(f"/api{run.path}/scores", json={"name": "feedback", "value": 0, "comment": "Too curt"})
    pages = {
        "/traces?service=shop&minutes=10080": "table",
        run.path: "article",
        f"{run.path}?span={span}&tab=attributes": "tabpanel",
        "/metrics": "slider",
        "/settings/prices": "table",
    }
    desktop, phone = visit(demo.url), visit(demo.url, viewport=PHONE)
    expect(desktop.get_by_text("This traffic is made up")).to_be_visible()
    for page in (desktop, phone):
        for path, role in pages.items():
            page.goto(path)
            expect(page.get_by_role(role).first).to_be_visible()
            check(page)

    button(phone, "Open the menu").click()
    phone.get_by_role("link", name="Traces", exact=True).click()
    rows(phone).first.get_by_role("checkbox").check()
    check(phone)
    for opener in ("Filter", "Delete"):
        button(phone, opener).click()
        check(phone, "[role=dialog]")
        phone.keyboard.press("Escape")


@pytest.mark.slow
def test_empty_pages_and_dialogs(console, visit):
    console.post("/v1/traces", content="not a trace")
    console.post("/api/api_keys", json={"name": "Nightly report"})
    pages = {
        "/traces": "A request was refused",
        "/traces/0123": "There is no such trace",
        "/metrics": "No traffic yet",
        "/settings/prices": "No model calls yet",
        "/settings/general": "Sending traces",
        "/nowhere": "There is no such page",
        "/settings/keys": "Nightly report",
    }
    page = visit(console.url, expecting=[404], viewport=PHONE)
    for path, text in pages.items():
        page.goto(path)
        expect(page.get_by_text(text)).to_be_visible()
        check(page)

    for opener in ("New key", "Search or jump to", "Open the menu"):
        button(page, opener).click()
        check(page, "[role=dialog]")
        page.keyboard.press("Escape")
        expect(button(page, opener)).to_be_focused()
