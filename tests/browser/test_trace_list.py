import json
import re
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from tests.browser.runs import Run, exchange, send, stored
from tests.browser.screens import add_filter, button, confirm, rows


def send_many(console, count, **options):
    send(console, *(exchange(f"Question {n}", ago=60 + n, **options) for n in range(count)))


def test_search_and_filters_live_in_the_url(console, visit):
    refund = exchange("Refund 订单 please", agent="Billing", ms=9000, attributes={"tier": "12e3"}, ago=10)
    send(console, refund, exchange("Where is my parcel?", error="Request timed out"), exchange("Old", ago=7200))
    page = visit(console.url)
    expect(page).to_have_url(f"{console.url}/traces")
    expect(rows(page)).to_contain_text(["Refund", "timeout · Request timed out", "Old"])
    expect(rows(page).first).to_contain_text("~$0.00027")

    page.keyboard.press("/")
    page.keyboard.type("订单")
    expect(rows(page)).to_have_count(1)
    page.reload()
    expect(page.get_by_role("searchbox")).to_have_value("订单")
    page.go_back()
    expect(rows(page)).to_have_count(3)

    add_filter(page, "Agent")
    page.get_by_role("option", name="Support").click()
    expect(rows(page)).to_contain_text(["parcel", "Old"])
    button(page, "Any time").click()
    page.get_by_role("option", name="Last 1 hour").click()
    expect(page).to_have_url(re.compile(r"\?agent=Support&minutes=60$"))
    expect(rows(page)).to_have_count(1)
    button(page, "Remove the Agent filter").click()
    expect(rows(page)).to_have_count(2)

    add_filter(page, "Attribute")
    page.get_by_label("Key").fill("tier")
    page.get_by_label("Value").fill("12e3")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(r"attr\.tier=12e3$"))
    expect(rows(page)).to_have_count(1)

    add_filter(page, "Duration at least")
    page.get_by_role("spinbutton").fill("10000")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No traces match")).to_be_visible()
    button(page, "Clear the search and filters").click()
    expect(rows(page)).to_have_count(3)


def test_a_filter_that_the_server_refuses_says_why_and_can_be_removed(console, visit):
    send(console, exchange("Hello"))
    page = visit(f"{console.url}/traces?min_tokens=lots", expecting=[422])
    expect(page.get_by_role("alert")).to_contain_text("min_tokens")
    button(page, "Remove the Tokens at least filter").click()
    expect(rows(page)).to_have_count(1)


@pytest.mark.slow
def test_new_traces_appear_but_never_move_what_is_being_read(console, visit):
    send_many(console, 30)
    page = visit(f"{console.url}/traces")
    expect(rows(page).first).to_contain_text("Question 0")
    send(console, exchange("While idle", ago=20))
    expect(rows(page).first).to_contain_text("While idle")

    rows(page).nth(2).hover()
    send(console, exchange("While hovering", ago=10))
    expect(button(page, "1 new")).to_be_visible()
    expect(rows(page).first).to_contain_text("While idle")

    page.mouse.wheel(0, 400)
    read = page.get_by_text("Question 20", exact=True)
    expect(read).to_be_in_viewport()
    page.wait_for_timeout(300)
    page.mouse.move(0, 0)
    place = read.bounding_box()
    send(console, exchange("While scrolled", ago=5))
    expect(button(page, "2 new")).to_be_visible()
    assert read.bounding_box() == place

    button(page, "2 new").click()
    expect(rows(page).first).to_contain_text("While scrolled")
    expect(rows(page).first).to_be_in_viewport()


@pytest.mark.slow
def test_keys_walk_a_long_list_and_coming_back_keeps_the_place(console, visit):
    send_many(console, 130)
    page = visit(f"{console.url}/traces?agent=Support")
    expect(rows(page).first).to_be_visible()
    for number in range(62):
        page.keyboard.press("j")
        expect(page.locator("a:focus")).to_contain_text(f"Question {number}")
    page.keyboard.press("k")
    assert rows(page).count() < 50
    page.keyboard.press("Enter")
    expect(page.get_by_role("article", name="User")).to_contain_text("Question 60")

    page.keyboard.press("Escape")
    expect(page).to_have_url(f"{console.url}/traces?agent=Support")
    expect(page.get_by_text("Question 60", exact=True)).to_be_in_viewport()


def test_thumbs_and_notes_show_as_they_are_given(console, visit):
    run = send(console, exchange("Rated"), exchange("Not rated", ago=60))
    page = visit(f"{console.url}/traces")
    rows(page).first.hover()
    console.post(f"/api{run.path}/scores", json={"name": "feedback", "value": 0, "comment": "Wrong date"})
    expect(rows(page).first.get_by_role("img", name="Thumb down")).to_be_visible()
    expect(rows(page).first.get_by_role("img", name="Note: Wrong date")).to_be_visible()

    add_filter(page, "Thumb")
    page.get_by_role("option", name="down").click()
    expect(rows(page)).to_have_count(1)


def test_a_selection_is_exported_and_deleted(console, visit):
    send_many(console, 4)
    page = visit(f"{console.url}/traces")
    for index in (0, 2):
        rows(page).nth(index).get_by_role("checkbox").check()
    selection = page.get_by_role("toolbar", name="Selection")

    button(selection, "Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="JSON Lines").click()
    exported = [json.loads(line) for line in download.value.path().read_text().splitlines()]
    assert {trace["input_preview"] for trace in exported} == {"Question 0", "Question 2"}

    button(selection, "Delete").click()
    expect(page.get_by_role("dialog")).to_contain_text("Delete 2 traces?")
    confirm(page, "Cancel")
    assert len(stored(console)) == 4
    button(selection, "Delete").click()
    confirm(page, "Delete")
    expect(rows(page)).to_have_count(2)
    assert [trace["input_preview"] for trace in stored(console)] == ["Question 1", "Question 3"]


@pytest.mark.slow
def test_all_matching_traces_are_exported_and_deleted_with_a_way_to_stop(console, visit):
    send(console, exchange("Keep me", agent="Billing"), *(Run(ago=60 + n) for n in range(2100)))
    page = visit(f"{console.url}/traces?agent=Support")
    selection = page.get_by_role("toolbar", name="Selection")

    def ask_to_delete_all():
        page.get_by_role("checkbox", name="Select all loaded traces").check()
        button(selection, "Select all matching").click()
        button(selection, "Delete").click()
        expect(page.get_by_role("dialog")).to_contain_text("Agent: Support")

    button(page, "Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="JSON Lines").click()
    assert len(download.value.path().read_text().splitlines()) == 2100

    held = []
    page.route(re.compile(r"/api/traces\?.*until="), lambda route: held.append(route), times=1)
    ask_to_delete_all()
    confirm(page, "Delete")
    expect(page.get_by_role("dialog")).to_contain_text("0 traces deleted so far")
    confirm(page, "Cancel")
    held[0].continue_()
    expect(page.get_by_text("Stopped after deleting 1,000 traces")).to_be_visible()
    expect(selection).to_be_hidden()

    ask_to_delete_all()
    send(console, exchange("Came after the question was asked", ago=1))
    confirm(page, "Delete")
    expect(page.get_by_text("Deleted 1,100 traces")).to_be_visible()
    assert [trace["input_preview"] for trace in stored(console)] == ["Came after the question was asked", "Keep me"]


def test_a_range_is_typed_in_the_viewers_zone(console, visit):
    send(console, *(exchange(f"At {hour} UTC", at=datetime(2026, 3, 1, hour, tzinfo=UTC)) for hour in (1, 9)))
    page = visit(f"{console.url}/traces", timezone_id="Asia/Tokyo")
    button(page, "Any time").click()
    page.get_by_role("option", name="Between two times").click()
    page.get_by_label("From", exact=True).fill("2026-03-01T09:00")
    page.get_by_label("To", exact=True).fill("2026-03-01T11:00")
    button(page, "Apply").click()
    expect(rows(page)).to_have_count(1)
    expect(rows(page)).to_contain_text("At 1 UTC")
