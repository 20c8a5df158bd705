from playwright.sync_api import expect

from pilothouse import LocalOnly
from tests.browser.runs import exchange, send
from tests.browser.screens import region
from tests.support.agents import new_agent


def test_a_traces_only_console_lists_and_asks_for_nothing_else(hosted, visit):
    http = hosted(auth=LocalOnly(), traces_only=True)
    page = visit(f"{http.base_url}{send(http, exchange('Hello')).path}")
    expect(region(page, "Conversation")).to_contain_text("Hello")
    pages = ["Traces", "Metrics", "Alerts", "Organization", "API keys", "Prices", "Audit log", "Data", "General"]
    expect(page.get_by_role("navigation", name="Main").get_by_role("link")).to_have_text(pages)
    page.get_by_role("treeitem", name="chat").click()
    expect(region(page, "Span")).to_be_visible()
    expect(page.get_by_role("link", name="playground")).to_have_count(0)
    page.keyboard.press("Control+k")
    expect(page.get_by_role("option")).to_have_count(len(pages) + 3)
    assert [url for url in page.requests if any(path in url for path in ("/input_requests", "/runs", "/agents"))] == []


def test_the_palette_opens_an_agent_s_workbench(hosted, visit):
    http = hosted(auth=LocalOnly())
    _, twin = new_agent(http, "Billing"), new_agent(http, "Billing")
    page = visit(f"{http.base_url}/interactions")
    agents = page.get_by_role("combobox", name="Agent").get_by_role("option")
    expect(agents).to_have_text(["All agents", "Billing (billing-1)", "Billing (billing)"])
    page.get_by_role("button", name="Jump to").click()
    page.get_by_role("dialog").get_by_role("combobox").fill("run bill")
    page.get_by_role("option", name="Run Billing (billing-1)").click()
    expect(page).to_have_url(f"{http.base_url}/agents/{twin['id']}/run")
