import sys

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import PHONE, check
from tests.browser.conftest import DESKTOP
from tests.browser.screens import button, confirm, region, rows
from tests.support import spans
from tests.support.agents import new_agent
from tests.support.processes import Server, wait_for
from tests.support.tools import MCP_SERVER, add_server, stdio_server

TOKEN = "made-up-operator-token-4471"
AS_OPERATOR = {"extra_http_headers": {"Authorization": f"Bearer {TOKEN}"}}


@pytest.fixture(scope="module")
def operator(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("tools"), env={"PILOTHOUSE_OPERATOR_TOKEN": TOKEN})
    with server.launch().wait_until_ready().client(TOKEN) as http:
        http.url = server.url
        yield http
    server.stop()


def check_at_both_widths(page):
    for size in (PHONE, DESKTOP):
        page.set_viewport_size(size)
        check(page)


@pytest.mark.slow
def test_each_figure_of_a_tool_leads_to_its_traces(operator, visit):
    for name, error in (("lookup", None), ("lookup", "No such order"), ("mcp__crm__note", None)):
        trace = spans.Trace()
        trace.tool(name, '{"id": 107505301260286111}', parent=trace.agent(), error=error)
        spans.send(operator, trace)
    page = visit(f"{operator.url}/tools")
    lookup = page.get_by_role("row", name="lookup")
    lookup.get_by_role("link", name="2", exact=True).click()
    expect(rows(page)).to_have_count(2)
    page.go_back()
    lookup.get_by_role("link", name="50%").click()
    expect(rows(page)).to_have_count(1)
    page.go_back()
    button(page, "MCP").click()
    expect(lookup).to_have_count(0)
    button(page, "All").click()
    button(page, "lookup").click()
    page.reload()
    expect(region(page, "Tool")).to_contain_text("No such order")
    expect(region(page, "Tool")).to_contain_text("107505301260286111")
    check_at_both_widths(page)


@pytest.mark.slow
def test_a_server_is_added_mended_tested_and_removed(operator, visit):
    page = visit(f"{operator.url}/mcp-services", **AS_OPERATOR)
    button(page, "Add a server").click()
    page.get_by_label("Key", exact=True).fill("orders")
    button(page, "Command").click()
    page.get_by_label("Command").fill("no-such-program 'two words'")
    button(page, "Add a variable").click()
    page.get_by_label("Variable name").fill("API_KEY")
    page.get_by_label("Variable value").fill("made-up-key-3310")
    check(page, "[role=dialog]")
    button(page, "Save and connect").click()
    server = page.get_by_role("listitem", name="orders")
    expect(server).to_contain_text("no-such-program could not be started")
    assert operator.get("/api/mcp_servers/orders").json()["server"]["args"] == ["two words"]

    button(page, "Change orders").click()
    assert "made-up-key-3310" not in page.content()
    page.get_by_label("Command").fill(f"'{sys.executable}' '{MCP_SERVER}'")
    button(page, "Save and connect").click()
    expect(server.get_by_role("table")).to_contain_text("Look an order up")
    assert operator.get("/api/mcp_servers/orders").json()["server"]["env_names"] == ["API_KEY"]
    button(server, "Test").click()
    expect(page.get_by_text("orders listed 4 tools")).to_be_visible()
    check_at_both_widths(page)
    button(page, "Remove orders").click()
    confirm(page, "Remove")
    expect(server).to_have_count(0)


@pytest.mark.slow
def test_tools_approvals_and_memories_are_chosen_on_the_agent(operator, visit, tmp_path):
    add_server(operator, **stdio_server(tmp_path))
    path = f"/agents/{new_agent(operator)['id']}"
    page = visit(f"{operator.url}{path}?tab=tools")
    page.get_by_role("checkbox", name="Memory").check()
    page.get_by_role("switch", name="Approval for Memory").check()
    page.get_by_role("checkbox", name="shop").check()
    button(page, "Choose none").click()
    page.get_by_role("checkbox", name="cancel_order").check()
    page.get_by_role("switch", name="Approval for cancel_order").check()

    memories = region(page, "What it remembers")
    for opener, text in (("Add a memory", "Likes coffee"), ("Edit memory", "Likes tea")):
        button(memories, opener).click()
        page.get_by_label("What to remember").fill(text)
        confirm(page, "Save memory")
        expect(memories.get_by_role("listitem")).to_contain_text(text)
    check_at_both_widths(page)
    button(memories, "Delete memory").click()
    confirm(page, "Delete")
    expect(memories).to_contain_text("It remembers nothing yet")

    assert operator.get(f"/api{path}").json()["agent"]["tools"] == []
    page.get_by_role("button", name="Save").click()
    saved = wait_for(lambda: (agent := operator.get(f"/api{path}").json()["agent"])["tools"] and agent)
    assert (saved["tools"], saved["mcp_servers"]) == (["memory"], [{"key": "shop", "tools": ["cancel_order"]}])
    assert saved["approval_required_tools"] == ["save_memory", "recall_memory", "cancel_order"]
