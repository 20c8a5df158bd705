"""The workbench, as its tests use it."""

from playwright.sync_api import expect

from tests.browser.screens import region


def address(http, agent, query=""):
    return f"{str(http.base_url).rstrip('/')}/agents/{agent['id']}/run{query}"


def composer(page):
    return page.get_by_role("textbox", name="Message", exact=True)


def say(page, text):
    composer(page).fill(text)
    expect(page.get_by_role("button", name="Run", exact=True)).to_be_enabled()
    composer(page).press("Control+Enter")


def conversation(page):
    return region(page, "Conversation")


def turns(page, role):
    return page.get_by_role("article", name=role, exact=True)


def cards(page):
    return page.get_by_role("article", name="Request from")


def ended(page, count):
    """Waits until this many runs of the conversation have ended."""
    expect(conversation(page).get_by_role("link", name="Run details")).to_have_count(count)


def history(model):
    """What the model was last sent, as pairs of role and content."""
    return [(message["role"], message["content"]) for message in model.prompts[-1].body["messages"]]
