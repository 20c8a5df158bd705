import re

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import PHONE, check
from tests.browser.screens import button, confirm, region
from tests.support.agents import connect, new_agent, read_run, run
from tests.support.model_server import Reply
from tests.support.spans import send, simple, turn


def rows(page):
    return page.get_by_role("table", name="Interactions").locator("tbody tr")


def check_both_widths(page):
    for size in (PHONE, page.viewport_size):
        page.set_viewport_size(size)
        check(page)


def ask_first(prompt):
    if prompt.tool_results:
        return Reply("All done.")
    return Reply(tool_calls=[("request_approval", {"action": prompt.body["messages"][-1]["content"]})])


@pytest.mark.slow
def test_traces_read_as_one_conversation_that_follows_new_ones(console, visit):
    def say(*turns, answer, ago):
        history = [turn(("user", "assistant")[at % 2], text) for at, text in enumerate(turns)]
        send(console, trace := simple(history, answer, ago=ago, attributes={"gen_ai.conversation.id": "chat-7"}))
        return trace

    page = visit(f"{console.url}/interactions")
    expect(page.get_by_text("No conversations yet")).to_be_visible()
    check(page)
    say("Hello", answer="Hi there", ago=60)
    say("Hello", "Hi there", "Any tents?", answer="Three.", ago=50)
    send(console, simple("Something else", ago=90))

    expect(rows(page)).to_contain_text(["Any tents?", "Something else"])
    page.keyboard.press("j")
    page.keyboard.press("Enter")
    expect(region(page, "Messages").get_by_role("article")).to_have_count(4)
    last = say("Hello", "Hi there", "Any tents?", "Three.", "Which is lightest?", answer="Ridge 2.", ago=5)
    expect(region(page, "Messages").get_by_role("article")).to_have_count(6)
    check_both_widths(page)
    region(page, "Generations").get_by_role("link").first.click()
    expect(page).to_have_url(re.compile(rf"/traces/{last.id}\?span={last.spans[1]['spanId']}"))


@pytest.mark.slow
def test_the_lane_pages_holds_still_and_leads_to_the_conversation(console, visit, model):
    connect(console, model)
    model.script = ask_first
    agent = new_agent(console, tools=["ask"])

    def waiting(action):
        conversation = console.post(f"/api/agents/{agent['id']}/conversations").json()["conversation"]
        return run(console, agent, action, context_id=conversation["id"])

    runs = [waiting(f"Step {number}") for number in range(7)]
    page = visit(f"{console.url}/interactions")
    lane = region(page, "Needs input")
    cards = lane.get_by_role("article")

    expect(cards).to_contain_text([f"Step {number}" for number in range(6, 0, -1)])
    check_both_widths(page)
    button(cards.first, "Approve").hover()
    newest = waiting("Step 7")
    expect(button(lane, "Update")).to_be_visible()
    button(cards.first, "Approve").click()
    expect(cards.first).to_contain_text(re.compile("approved.*Step 6", re.IGNORECASE))
    assert read_run(console, newest)["status"] == "awaiting_input"
    button(lane, "Oldest").click()
    expect(cards).to_contain_text(["Step 0"])
    button(cards, "Decline").click()
    expect(cards).to_have_count(6)

    page.goto(f"{console.url}/interactions/{runs[1]['context_id']}")
    expect(button(page, "Approve")).to_be_visible()
    check_both_widths(page)
    button(page, "Approve").click()
    expect(page.get_by_text("All done.")).to_be_visible()
    expect(region(page, "Generations").get_by_role("link")).to_have_count(2)
    button(page, "Delete the conversation").click()
    confirm(page, "Delete")
    expect(rows(page)).to_have_count(7)
    page.get_by_role("button", name="From traces").click()
    expect(page.get_by_text("No interactions match")).to_be_visible()
