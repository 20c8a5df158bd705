import re

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import PHONE, check
from tests.browser.screens import button
from tests.support.agents import connect, new_agent, run
from tests.support.spans import send, simple


@pytest.mark.slow
def test_sessions_are_filtered_and_paged_in_the_url(console, visit, model):
    page = visit(f"{console.url}/sessions", expecting=[422])
    rows = page.get_by_role("table", name="Sessions").locator("tbody tr")
    expect(page.get_by_text("Nothing to replay yet")).to_be_visible()
    check(page)

    chats = [
        simple(
            f"Question {n}", ago=3000 + n * 60, error=None if n else "boom", attributes={"gen_ai.conversation.id": n}
        )
        for n in range(26)
    ]
    send(console, *chats)
    connect(console, model)
    run(console, new_agent(console), "Asked here")
    expect(page.get_by_text("27 sessions")).to_be_visible()
    for size in (PHONE, page.viewport_size):
        page.set_viewport_size(size)
        check(page)

    button(page, "Older").click()
    expect(rows).to_contain_text(["Question 24", "Question 25"])
    page.get_by_label("Outcome").select_option("Failed")
    expect(page).to_have_url(re.compile(r"/sessions\?outcome=failed$"))
    page.reload()
    expect(rows).to_have_text([re.compile("Question 0Failed")])
    button(page, "Mine").click()
    button(page, "Clear the filters").click()
    button(page, "Any time").click()
    page.get_by_role("option", name="Last 15 min").click()
    button(page, "Mine").click()
    expect(rows).to_have_text([re.compile("Asked here")])

    page.goto("/sessions?from=yesterday")
    expect(page.get_by_text("ISO 8601")).to_be_visible()
    page.goto("/sessions?outcome=failed")
    expect(rows).to_have_count(1)
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(f"/replay/context/trace-{chats[0].id}"))
