"""The player: its lanes, its controls and its address."""

import re
import time

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import PHONE, check
from tests.browser.handoff import Site, replace_name, report_of, start_browsing, take_over
from tests.browser.screens import button, confirm, region
from tests.support.agents import connect, new_agent, run
from tests.support.spans import Trace, send, turn

CHAT = {"gen_ai.conversation.id": "chat-7"}


def position(page):
    return page.get_by_role("timer", name="Position")


def current(page):
    return region(page, "Current entry")


def only_session(console):
    (session,) = console.get("/api/sessions").json()["sessions"]
    return session["id"]


def address_of_reported(console):
    return f"{console.url}/replay/context/{only_session(console)}"


@pytest.mark.slow
def test_a_conversation_with_turns_hours_apart_plays_in_moments(console, visit):
    first, second = Trace(ago=3 * 3600), Trace(ago=3600)
    root = first.agent(attributes=CHAT, took=4)
    first.chat("Any tents?", "Let me look.", parent=root, took=2)
    lookup = first.tool("stock", '{"item": "tent"}', parent=root, at=2.5, took=1.5, error="The warehouse is down")
    history = [turn("user", "Any tents?"), turn("assistant", "Let me look."), turn("user", "And now?")]
    second.chat(history, "Three.", parent=second.agent(attributes=CHAT, took=3), took=3)
    send(console, first, second)

    page = visit(address_of_reported(console), permissions=["clipboard-read", "clipboard-write"])
    said = region(page, "Conversation").get_by_role("article")
    expect(position(page)).to_have_text("0:00.0 / 0:08.0")
    expect(region(page, "Lanes")).to_contain_text("2h idle")
    expect(said).to_contain_text(["Any tents?"])
    expect(said).to_have_count(1)

    page.keyboard.press("j")
    expect(current(page)).to_contain_text("Model call2 of 7")
    page.wait_for_url(re.compile("entry=|t="))
    page.reload()
    expect(current(page)).to_contain_text("Model call2 of 7")
    page.keyboard.press("k")
    expect(current(page)).to_contain_text("Message1 of 7")

    page.keyboard.press("e")
    expect(current(page)).to_contain_text("The warehouse is down")
    button(page, "Copy a link to this moment").click()
    link = page.evaluate("navigator.clipboard.readText()")
    check(page)

    scrubber = page.get_by_role("slider", name="Scrubber")
    scrubber.click(position={"x": scrubber.bounding_box()["width"] * 4.5 / 8, "y": 10})
    expect(page.get_by_text("Skipping 2h idle")).to_be_visible()
    for key in ["+"] * 4 + ["Space"]:
        page.keyboard.press(key)
    expect(page.get_by_label("Speed")).to_have_value("16")
    expect(position(page)).to_have_text("0:08.0 / 0:08.0")
    expect(button(page, "Play")).to_be_visible()
    expect(said).to_contain_text(["Any tents?", "Let me look.", "And now?", "Three."])

    page.set_viewport_size(PHONE)
    page.goto(link)
    expect(position(page)).to_contain_text("0:02.5 /")
    button(page, "Entries").click()
    expect(region(page, "Entries").locator("[aria-current=true]")).to_contain_text("stock")
    check(page)
    current(page).get_by_role("link", name="Open the span").click()
    expect(page).to_have_url(re.compile(rf"/traces/{first.id}\?span={lookup['spanId']}$"))


@pytest.mark.slow
@pytest.mark.parametrize(("gap", "length"), [(10, "0:12.0"), (10.1, "0:03.0")])
def test_only_a_stretch_of_more_than_ten_seconds_is_shortened(console, visit, gap, length):
    trace = Trace()
    root = trace.agent(attributes=CHAT, took=gap + 2)
    trace.tool(parent=root)
    trace.tool(parent=root, at=gap + 1)
    send(console, trace)
    page = visit(f"{address_of_reported(console)}?t=nonsense&speed=99&entry=none")
    expect(position(page)).to_have_text(f"0:00.0 / {length}")


@pytest.mark.slow
def test_a_long_session_says_that_it_is_cut_and_draws_few_elements(console, visit):
    trace = Trace(ago=3000)
    root = trace.agent(attributes=CHAT, took=2100)
    for at in range(2100):
        trace.tool(f"step_{at}", parent=root, at=at, took=0.5)
    send(console, trace)
    page = visit(f"{address_of_reported(console)}?view=entries")
    expect(page.get_by_text("This session is too long to replay whole")).to_be_visible()
    page.keyboard.press("End")
    expect(region(page, "Entries").locator("[aria-current=true]")).to_contain_text("step_1999")
    assert page.locator("main *").count() < 1000


@pytest.mark.slow
def test_a_recording_is_busy_only_while_it_has_events_and_can_be_deleted(console, model, visit):
    connect(console, model)
    run(console, new_agent(console))
    conversation = only_session(console)
    started = console.post("/api/session_recordings", json={"agent_context_id": conversation})
    recording = started.json()["recording"]["id"]
    now = int(time.time() * 1000)
    for seconds_ago in (range(600, 569, -5), [100]):
        scrolls = [{"type": 3, "data": {"source": 3, "id": 1, "x": 0, "y": ago}} for ago in seconds_ago]
        events = [{"kind": "rrweb", "timestamp": now - each["data"]["y"] * 1000, "data": each} for each in scrolls]
        batch = {"sent_at": now, "recording_events": events}
        console.post(f"/api/session_recordings/{recording}/events", json=batch).raise_for_status()

    page = visit(f"{console.url}/replay/context/{conversation}", expecting=[404])
    # Half a minute of scrolling, two idle stretches, and the run.
    expect(position(page)).to_contain_text(re.compile(r"/ 0:(3[2-9]|[45])"))
    button(page, "Delete the recording").click()
    confirm(page, "Delete")
    expect(position(page)).to_contain_text(re.compile(r"/ 0:[0-2]"))
    expect(region(page, "Conversation")).to_contain_text("Hello")
    for gone in (recording, "other/kind"):
        page.goto(f"/replay/{gone}")
        expect(page.get_by_text("There is no such session")).to_be_visible()


@pytest.mark.slow
def test_a_takeover_in_which_nothing_happens_is_shortened(console, model, visit):
    connect(console, model)
    run(console, new_agent(console))
    started = console.post("/api/session_recordings", json={"agent_context_id": only_session(console)})
    recording, now = started.json()["recording"]["id"], int(time.time() * 1000)
    marks = {"control_taken": now - 1_200_000, "control_returned": now}
    events = [{"kind": "marker", "timestamp": at, "data": {"type": mark}} for mark, at in marks.items()]
    batch = {"sent_at": now, "recording_events": events}
    console.post(f"/api/session_recordings/{recording}/events", json=batch).raise_for_status()
    page = visit(f"{console.url}/replay/{recording}")
    expect(button(page, "1 takeover")).to_be_visible()
    expect(position(page)).to_contain_text(re.compile(r"/ 0:[0-2]"))


@pytest.mark.slow
def test_a_session_under_way_grows_and_marks_a_takeover(serve, model, visit):
    with Site() as site, serve(env={"PILOTHOUSE_ALLOW_PRIVATE_HOSTS": "127.0.0.1"}).client() as http:
        _, started = start_browsing(http, model, site)
        url = str(http.base_url).rstrip("/")
        live = visit(f"{url}/runs/{started['id']}")
        view = region(live, "Live browser")
        take_over(view, "Take over")
        page = visit(f"{url}/replay/run/{started['id']}")
        expect(page.get_by_text("Still under way")).to_be_visible()
        replace_name(live, view, "Corrected")
        button(view, "Hand back").click()
        report_of(http, started)

        expect(page.get_by_text("Still under way")).to_have_count(0)
        button(page, "1 takeover").click()
        expect(page.get_by_text("A person has the browser")).to_be_visible()
        expect(current(page).get_by_role("heading", name="Takeover")).to_be_visible()
        for size in (page.viewport_size, PHONE):
            page.set_viewport_size(size)
            check(page)
