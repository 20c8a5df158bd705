import json
import re
import threading

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import PHONE, check
from tests.browser.blocks import CHOICES, EVERY, FORM, ODD_VALUES, PICTURE, fenced, with_odd_fields
from tests.browser.screens import button, region
from tests.support.agents import connect, new_agent
from tests.support.model_server import Reply, in_turn
from tests.support.processes import REPOSITORY, Server


@pytest.fixture(scope="module")
def console(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("blocks")).launch()
    try:
        with server.wait_until_ready().client() as http:
            http.url = server.url
            yield http
    finally:
        server.kill()


@pytest.fixture
def show(console, visit):
    """Call it with replies, for the page of a conversation that holds them."""

    def open_page(*replies, **options):
        id = console.post(f"/api/agents/{new_agent(console)['id']}/conversations").json()["conversation"]["id"]
        for content in replies:
            seeded = console.post(f"/api/interactions/{id}/messages", json={"role": "assistant", "content": content})
            seeded.raise_for_status()
        return visit(f"{console.url}/interactions/{id}", **options)

    return open_page


def as_text(page):
    return page.get_by_text("This block shows as text")


def test_every_block_is_drawn(show):
    page = show(f"Before.\n\n{fenced(EVERY)}\n\nAfter.")

    for text in ("Before.", "After.", "40 hours", "In stock", "+3", "$3.36M", "Send a new lamp", "Running late"):
        expect(page.get_by_text(text, exact=True)).to_be_visible()
    expect(page.get_by_text("<script>alert(1)</script>")).to_be_visible()
    expect(page.get_by_role("row", name="APAC 710000 -90000")).to_be_visible()
    expect(page.get_by_role("progressbar", name="Quota")).to_have_attribute("aria-valuenow", "72")
    expect(page.get_by_role("img", name="Pie").locator("path")).to_have_count(3)
    expect(page.get_by_role("slider")).to_have_count(3)
    page.get_by_role("slider", name="Bars").press("ArrowRight")
    expect(page.get_by_role("slider", name="Bars")).to_contain_text("Americasrevenue1,410,000profit420,000")
    button(page, "Show the figures").first.click()
    expect(page.get_by_role("row", name="APAC 710,000 -90,000")).to_be_visible()
    expect(button(page, "Book call")).to_be_disabled()
    expect(as_text(page)).to_have_count(0)
    button(page, "Show the chart").click()
    page.keyboard.press("Tab")
    check(page)
    page.set_viewport_size(PHONE)
    check(page)


def test_the_ways_in(show):
    def stat(label):
        return {"type": "stat", "label": label, "value": 1}

    page = show(
        fenced({"blocks": [stat("In an object")]}),
        fenced([stat("As typed on Windows")]).replace("ui", "UI ", 1).replace("\n", "\r\n"),
        f"```ui\n{json.dumps([stat('Never closed')])}",
        json.dumps({"ui": [stat("A JSON reply")]}),
        json.dumps({"order": 12345678901234567890123, "ui": "none"}),
        re.search(r"````markdown\n(.*?)````", (REPOSITORY / "docs/generative-ui.md").read_text(), re.DOTALL)[1],
        f"````md\n{fenced([stat('Only an example')])}\n````",
    )

    labels = page.get_by_role("region", name="Messages").get_by_role("term")
    shown = ["In an object", "As typed on Windows", "Never closed", "A JSON reply", "order", "ui", "Revenue"]
    expect(labels).to_have_text(shown)
    expect(as_text(page)).to_have_count(0)
    expect(page.get_by_text("12345678901234567890123")).to_be_visible()
    expect(page.locator("pre", has_text="Only an example")).to_be_visible()


def test_only_data_images_and_our_blobs_load_without_a_click(show, console):
    elsewhere = [
        "https://pictures.example/a.png",
        "//cdn.example/b.png",
        "/healthz",
        "api/runs/a/attachments/../../../../healthz",
    ]
    urls = [PICTURE, "api/runs/not/attachments/there", "javascript:alert(1)", "data:text/html,hello", *elsewhere]
    blocks = [{"type": "image", "url": url, "alt": "Sample"} for url in urls]
    page = show(fenced([*blocks, {"type": "card", "image_url": "http://cards.example/c.png"}]), expecting=[404])

    expect(page.get_by_text("This image cannot be shown")).to_have_count(3)
    expect(page.get_by_role("img", name="Sample")).to_have_count(1)
    own = console.url.removeprefix("http://")
    hosts = ["pictures.example", "cdn.example", own, own, "cards.example"]
    expect(page.get_by_role("button", name="image from")).to_contain_text(hosts)
    assert [url for url in page.requests if "healthz" in url or "attachments" in url] == [
        f"{console.url}/api/runs/not/attachments/there"
    ]
    page.evaluate("window.open = (...given) => { window.opened = given.map(String) }; 0")
    page.get_by_role("button", name="pictures.example").click()
    assert page.evaluate("opened") == [elsewhere[0], "_blank", "noreferrer"]


def test_a_malformed_block_shows_as_text_and_breaks_nothing_else(show):
    broken = [{"type": "hologram"}, {"type": "chart", "data": [{"a": "b"}]}, None, "words", {"type": "constructor"}]
    deep = '```ui\n[{"type": "card", "title": ' + "[" * 50_000 + "]" * 50_000 + "}]\n```"
    page = show(fenced([*broken, CHOICES]), '```ui\n[{"type": oops}]\n```\nStill here.', deep)

    expect(page.get_by_text("Still here.")).to_be_visible()
    expect(page.get_by_text("hologram")).to_be_visible()
    expect(page.get_by_text('[{"type": oops}]')).to_be_visible()
    expect(button(page, "APAC")).to_be_visible()
    assert as_text(page).count() >= 6


@pytest.mark.parametrize(
    "values", [ODD_VALUES[::3], pytest.param(ODD_VALUES, marks=pytest.mark.slow)], ids=["some", "all"]
)
def test_any_value_in_any_field_is_drawn_or_shown_as_text(show, values):
    replies = [fenced(blocks[at : at + 50]) for blocks in map(with_odd_fields, values) for at in (0, 50)]
    page = show(*replies, "The end.", viewport=PHONE)

    expect(page.get_by_text("The end.")).to_be_visible()
    expect(page.get_by_text("it could not be drawn")).to_have_count(0)
    assert page.get_by_role("region", name="Messages").evaluate("box => box.scrollWidth - box.clientWidth") == 0


@pytest.mark.slow
def test_blocks_stream_calmly_and_their_answers_are_the_next_messages(console, visit, model):
    connect(console, model)
    rest, long_list = threading.Event(), {"type": "list", "items": [f"Item {number}" for number in range(40)]}
    model.script = in_turn(
        Reply(f"Pick one.\n\n{fenced([CHOICES, long_list])}", pause=rest),
        Reply(tool_calls=[("render_ui", {"blocks": [FORM]})]),
        Reply("Fill it in."),
        Reply("Booked."),
    )
    page = visit(f"{console.url}/agents/{new_agent(console, tools=['ui'])['id']}/run")
    page.get_by_role("textbox", name="Message").fill("Hello")
    button(page, "Run").click()

    expect(page.get_by_role("status", name="Drawing")).to_be_visible()
    expect(button(page, "APAC")).to_be_disabled()
    assert '"type"' not in page.get_by_role("main").inner_text()
    rest.set()
    button(page, "APAC").click()
    expect(button(page, "Book call")).to_be_enabled()
    button(page, "Book call").click()  # The date is required, so nothing is sent.
    page.get_by_label("Date").fill("Friday")
    page.get_by_label("Time").select_option("11:00")
    page.get_by_label("seats").fill("2.5")
    page.get_by_label("Send an invitation").check()
    button(page, "Book call").click()

    expect(region(page, "Conversation").get_by_text("Booked.")).to_be_visible()
    assert [each["content"] for each in model.prompts[-1].body["messages"] if each["role"] == "user"] == [
        "Hello",
        "APAC",
        "Book a follow-up\nDate: Friday\nTime: 11:00\nseats: 2.5\nNotes: (left blank)\nSend an invitation: yes",
    ]
