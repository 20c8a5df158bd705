import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import check
from tests.browser.screens import button
from tests.support.agents import new_agent


@pytest.mark.slow
def test_an_admin_finds_a_refusal_and_a_member_sees_no_log(hosted, visit):
    http = hosted(
        auth=lambda request: request.headers.get("x-user", "Ada"), permission_checker=lambda user, *_: user == "Ada"
    )
    url = f"{http.base_url}/settings/audit"
    page = visit(url)
    expect(page.get_by_text("Nothing has been recorded yet")).to_be_visible()
    agent = new_agent(http, "Billing")
    for number in range(100):
        http.post("/api/api_keys", json={"name": f"Key {number}"}).raise_for_status()
    http.delete(f"/api/agents/{agent['id']}", headers={"x-user": "Bo"})

    button(page, "Refresh").click()
    button(page, "Show older ones").click()
    expect(button(page, "Create agent")).to_be_visible()
    page.get_by_label("Outcome").select_option("Refused")
    expect(page.get_by_role("row")).to_have_count(2)
    expect(page.get_by_role("row", name="Bo")).to_contain_text("Billing")
    check(page)
    page.keyboard.press("Tab")
    button(page, "Delete agent").click()
    expect(page.get_by_role("dialog")).to_contain_text(agent["id"])
    page.keyboard.press("Escape")
    page.get_by_role("searchbox").fill("Ada")
    button(page, "Clear the filters").click()
    expect(button(page, "Create API key").first).to_be_visible()

    member = visit(url, extra_http_headers={"x-user": "Bo"})
    expect(member.get_by_text("Only admins read the audit log")).to_be_visible()
    expect(member.get_by_role("link", name="Audit log")).to_have_count(0)
