"""Live scoring, and a sampling run's criteria."""

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import PHONE, check
from tests.support.generations import observed, send, spans


@pytest.mark.slow
def test_a_rule_is_made_followed_to_a_trace_paused_and_deleted(console, visit):
    short = send(console, spans("<b>Renewed</b>"), spans(model="big"))
    agent = observed(console)
    page = visit(f"{console.url}/live-scoring")
    page.get_by_role("button", name="New rule").click()
    page.get_by_label("Sample, in percent").fill("100")
    page.get_by_label("Wait, in seconds").fill("0")
    page.get_by_label("Also sample the last 24 hours").check()
    check(page, "[role=dialog]")
    page.get_by_role("button", name="Start scoring").click()

    expect(page.locator("dl > div", has_text="Passed")).to_contain_text("1/2")
    expect(page.get_by_role("region", name="response_length chart")).to_contain_text("68%")
    expect(page.get_by_role("table", name="Lowest-scored traces")).to_contain_text("<b>Renewed</b>")
    check(page)
    page.get_by_role("link", name="Renew Middlemarch.").click()
    expect(page.get_by_text("response_length 0.35")).to_be_visible()
    assert short in page.url
    page.go_back()

    page.set_viewport_size(PHONE)
    page.get_by_role("button", name="Edit the rule").click()
    page.get_by_label("Name", exact=True).fill("Length")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    check(page)
    page.get_by_role("button", name="Delete the rule").click()
    page.get_by_role("dialog", name="Delete Length?").get_by_role("button", name="Delete").click()
    expect(page.get_by_text("Score your agents as they work")).to_be_visible()

    new = {"agent_id": agent["id"], "name": "Recent", "compare_models": ["big", "gpt-4o-mini", "gone"]}
    made = console.post("/api/evaluations", json={"evaluation": new}).json()["evaluation"]
    page.goto(f"/evaluations/{made['id']}")
    expect(page.get_by_text("Nothing was recorded under gone")).to_be_visible()
    expect(page.get_by_role("table", name="Criteria").get_by_role("row", name="response length")).to_contain_text("35%")
    check(page)
