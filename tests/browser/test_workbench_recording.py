import json

import pytest
from playwright.sync_api import expect

from pilothouse import LocalOnly
from tests.browser.bench import address, composer, ended, say
from tests.browser.tapes import replayed
from tests.support.agents import connect, new_agent
from tests.support.processes import wait_for

pytestmark = pytest.mark.slow

ADD_FIELDS = """(token) => document.querySelector("main").insertAdjacentHTML("beforeend", `
    <p data-pilothouse-secret title="marked-title">marked-text</p><p data-aa-secret>marked-too</p>
    <input type="hidden" name="csrf_token" value="${token}"><input type="password" value="typed-password">
    <p>plain-text</p>`)"""


@pytest.fixture
def open_bench(hosted, model, visit):
    def start(expecting=(), **settings):
        http = hosted(auth=LocalOnly(), **settings)
        connect(http, model)
        page = visit(address(http, new_agent(http)), expecting=expecting)
        expect(composer(page)).to_be_visible()
        assert not loaded_recorder(page)
        say(page, "Where is my order?")
        ended(page, 1)
        return http, page, page.evaluate("new URL(location).searchParams.get('conversation')")

    return start


def loaded_recorder(page):
    return any("/assets/recorder-" in url for url in page.requests)


def indicator(page, text="Recording"):
    return page.get_by_text(text, exact=True)


def recordings(http, conversation):
    return http.get(f"/api/sessions/context/{conversation}/timeline").json()["recordings"]


def recorded(http, recording):
    return json.dumps(http.get(f"/api/session_recordings/{recording['id']}/events?limit=100").json())


def test_a_visit_is_recorded_without_its_secrets_or_the_next_view_and_replays(open_bench):
    http, page, conversation = open_bench()
    expect(indicator(page)).to_be_visible()
    assert loaded_recorder(page)
    token = page.evaluate("fetch('/api/console').then((reply) => reply.json())")["csrf_token"]
    page.evaluate(ADD_FIELDS, token)
    composer(page).fill("never-sent")
    page.get_by_role("link", name="Metrics").click()
    expect(page.get_by_role("heading", name="Metrics", exact=True)).to_be_visible()
    expect(indicator(page)).to_have_count(0)
    wait_for(lambda: recordings(http, conversation)[0]["status"] == "completed")

    [visit] = recordings(http, conversation)
    text = recorded(http, visit)
    assert visit["source"] == "dashboard"
    assert all(shown in text for shown in ["Where is my order?", "plain-text", '"**********"'])
    assert [secret for secret in ["marked-t", "typed-password", "never-sent", token] if secret in text] == []

    page.goto(f"/replay/context/{conversation}?t={visit['last_ms']}")
    expect(replayed(page).locator("h1")).to_have_text("Workbench")
    expect(replayed(page).get_by_role("article", name="User")).to_contain_text("Where is my order?")
    expect(replayed(page).locator("main header").first).to_have_css("display", "flex")


def test_each_visit_has_its_own_recording_and_a_closing_page_sends_its_last_batch(open_bench):
    http, page, conversation = open_bench()
    wait_for(lambda: [each for each in recordings(http, conversation) if each["event_count"]])
    page.evaluate(ADD_FIELDS, "none")
    page.reload()
    expect(indicator(page)).to_be_visible()
    wait_for(lambda: len(recordings(http, conversation)) == 2)
    wait_for(lambda: sum("plain-text" in recorded(http, each) for each in recordings(http, conversation)) == 1)


def test_a_workbench_whose_recording_was_ended_starts_another(open_bench):
    http, page, conversation = open_bench(expecting=["409"])
    [first] = wait_for(lambda: [each for each in recordings(http, conversation) if each["event_count"]])
    http.post(f"/api/session_recordings/{first['id']}/complete").raise_for_status()
    page.evaluate(ADD_FIELDS, "none")
    wait_for(lambda: any("plain-text" in recorded(http, each) for each in recordings(http, conversation)), 20)
    assert sorted(each["status"] for each in recordings(http, conversation)) == ["completed", "recording"]
    expect(indicator(page)).to_be_visible()


def test_a_batch_over_a_limit_stops_that_visit_alone(open_bench):
    http, page, conversation = open_bench([413], recording_limits={"recording_events": 20, "batch_events": 5})
    composer(page).press_sequentially("more than twenty keys in a row")
    expect(indicator(page, "Recording stopped")).to_be_visible()
    wait_for(lambda: recordings(http, conversation)[0]["status"] == "completed")
    [visit] = recordings(http, conversation)
    assert visit["event_count"] > 15
    assert visit["dropped_event_count"] > 0
    page.reload()
    expect(indicator(page)).to_be_visible()


def test_turned_off_it_loads_no_recorder(open_bench):
    http, page, conversation = open_bench(capture_dashboard_sessions=False)
    expect(indicator(page)).to_have_count(0)
    assert not loaded_recorder(page)
    assert [url for url in page.requests if "session_recordings" in url] == []
    assert recordings(http, conversation) == []
