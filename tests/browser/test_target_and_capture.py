import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import PHONE, check
from tests.browser.conftest import DESKTOP
from tests.browser.screens import button
from tests.support.spans import Trace, send
from tests.support.target import ANSWER, TargetServer, observed


def check_both_widths(page, scope="html"):
    for size in (PHONE, DESKTOP):
        page.set_viewport_size(size)
        check(page, scope)


@pytest.mark.slow
def test_a_trace_is_saved_as_a_scenario_and_its_agent_gets_a_target(console, visit):
    observed(console, "1.0")
    trace = Trace()
    root = trace.agent(took=3)
    trace.chat("Where is order 1042?", "I do not know.", parent=root)
    trace.tool("look_up_order", '{"order_id": 1042}', error="No such order", parent=root, at=1)
    send(console, trace)
    page = visit(f"{console.url}/traces/{trace.id}")
    button(page, "Save as scenario").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_label("Calls one of")).to_have_value("look_up_order")
    dialog.get_by_label("Contains").fill("Friday, depot ")
    dialog.get_by_role("checkbox").uncheck()
    check_both_widths(page, "[role=dialog]")
    button(dialog, "Save scenario").click()
    suite = dialog.get_by_role("link", name="Open the evaluation").get_attribute("href").partition("?")[0]
    (scenario,) = console.get(f"/api{suite}/scenarios").json()["scenarios"]
    assert (scenario["expectations"]["contains"], scenario["stubs"]) == (["Friday", "depot"], [])

    dialog.get_by_role("link", name="Give it a target").click()
    with TargetServer(console) as server:
        button(page, "Add an endpoint").click()
        dialog.get_by_label("URL").fill(server.url)
        button(dialog, "Save").click()
        button(page, "Test").click()
        expect(page.get_by_text(ANSWER)).to_be_visible()
    expect(page.get_by_text("It called look_up_order")).to_be_visible()
    check_both_widths(page)
    page.get_by_role("tab", name="Versions").click()
    expect(page.get_by_role("article", name="Version 1")).to_contain_text("Release 1.0")
