import pytest
from playwright.sync_api import expect
from sqlalchemy import update
from starlette.applications import Starlette
from starlette.routing import Mount

from pilothouse import LocalOnly
from pilothouse.core.database import DEFAULT_TENANT
from pilothouse.recordings.models import EventRow
from pilothouse.recordings.storing import count_dropped
from tests.browser.accessibility import PHONE, check
from tests.browser.screens import region
from tests.browser.tapes import BODY, START, change_at, element, event, page_at, replayed, store
from tests.support.agents import new_agent
from tests.support.hosting import asgi_client
from tests.support.local_server import Answer
from tests.support.processes import REPOSITORY
from tests.support.site import Site

RRWEB = REPOSITORY / "web/node_modules/@rrweb/record/dist/record.umd.min.cjs"
RECORD = "() => { window.events = []; rrwebRecord.record({emit: (event) => events.push(event)}) }"
BUSY_PAGE = """<title>Busy</title><link rel="stylesheet" href="/own.css">
    <link rel="stylesheet" href="OTHER/theirs.css"><link rel="preconnect" href="OTHER">
    <link rel="prefetch" href="OTHER/a">
    <meta http-equiv="refresh" content="600; url=OTHER/moved">
    <style>@font-face { font-family: F; src: url(OTHER/font) }
    p { font-family: F; background: url(OTHER/paper) }</style>
    <h1>Busy</h1><p>Text</p><img src="OTHER/photo" onerror="top.ran = true"><img srcset="OTHER/sharp 2x">
    <video src="OTHER/film" poster="OTHER/still"></video><iframe src="OTHER/"></iframe>
    <object data="OTHER/thing"></object>
    <svg><image href="OTHER/drawing"/></svg><iframe srcdoc="<script>top.ran = true</script><img src=OTHER/in>"></iframe>
    <script src="OTHER/script.js"></script><script>top.ran = true; fetch("OTHER/called", {mode: "no-cors"})</script>"""
LATER = """(other) => document.body.append(
    Object.assign(new Image(), {src: `${other}/later`}),
    Object.assign(document.createElement("script"), {text: "top.ran = true"}),
    Object.assign(document.createElement("h2"), {textContent: "Later"}))"""


@pytest.fixture
def http(hosted):
    return hosted(auth=LocalOnly())


def address(http, path, ms=None):
    return f"{str(http.base_url).rstrip('/')}/replay/{path}" + (f"?t={START + ms}" if ms is not None else "")


def heading(page):
    return replayed(page).locator("h1")


def test_the_frame_may_be_framed_by_the_console_alone_and_loads_nothing_but_its_bundle(http):
    reply = http.get("/session_player")
    policy = dict(part.split(" ", 1) for part in reply.headers["content-security-policy"].split("; "))
    nonce = policy.pop("script-src").removeprefix("'nonce-").removesuffix("'")
    assert reply.text.count("<script") == 1
    assert f'nonce="{nonce}"></script>' in reply.text
    assert reply.headers["x-frame-options"] == "SAMEORIGIN"
    assert policy == {
        **dict.fromkeys(["default-src", "base-uri", "form-action"], "'none'"),
        **dict.fromkeys(["img-src", "font-src"], "data:"),
        "style-src": "'unsafe-inline'",
        "frame-ancestors": "'self'",
    }


@pytest.mark.slow
def test_the_page_keeps_in_step_under_a_prefix(new_console, visit):
    console = new_console(auth=LocalOnly())
    with asgi_client(Starlette(routes=[Mount("/ops/console", console)]), "/ops/console") as http:
        http.get("/api/console")
        batches = [*page_at(0, "Cart"), change_at(1000, "Two items")], page_at(2000, "Paid", "https://pay.example/")
        page = visit(address(http, store(console.platform, *batches, [change_at(3000, "Receipt")]), 1500))
        expect(heading(page)).to_have_text("Two items")
        expect(page.locator("iframe")).to_have_attribute("sandbox", "allow-scripts allow-same-origin")
        expect(page.frame_locator("iframe").locator("iframe")).to_have_attribute("sandbox", "allow-same-origin")
        for key, text in [("ArrowRight", "Paid"), ("ArrowLeft", "Two items"), ("Home", "Cart"), ("Space", "Receipt")]:
            page.keyboard.press(key)
            expect(heading(page)).to_have_text(text)
        expect(region(page, "Browser replay")).to_contain_text("https://pay.example/")
        check(page)
        page.set_viewport_size(PHONE)
        check(page)


@pytest.mark.slow
def test_a_recorded_page_runs_nothing_and_asks_for_nothing(http, browser):
    with Site() as site, Site() as other, browser.new_context() as context:
        site.pages["/"] = BUSY_PAGE.replace("OTHER", other.url)
        site.pages["/own.css"] = Answer(200, b"h1 { color: rgb(1, 2, 3) }", {"Content-Type": "text/css"})
        with browser.new_context() as recording:
            live = recording.new_page()
            live.goto(site.url)
            live.add_script_tag(content=RRWEB.read_text())
            live.evaluate(RECORD)
            live.evaluate(LATER, other.url)
            assert live.evaluate("ran")
            events = [event(0, each["type"], each["data"]) for each in live.evaluate("events")]
        assert {"/photo", "/script.js", "/paper"} <= {path for path, _ in other.requests}
        before = len(site.connections), len(other.connections)

        page = context.new_page()
        page.goto(address(http, store(http.console.platform, [*events, change_at(1000)]), 500))
        expect(replayed(page).locator("h2")).to_have_text("Later")
        expect(heading(page)).to_have_css("color", "rgb(1, 2, 3)")
        page.wait_for_timeout(1000)
        assert page.evaluate("window.ran") is None
        assert (len(site.connections), len(other.connections)) == before


@pytest.mark.slow
def test_what_was_masked_or_left_out_does_not_look_empty(http, visit):
    events = page_at(0, "Order")
    events[1]["data"]["data"]["node"]["childNodes"][0]["childNodes"][1]["childNodes"] += [
        element(10, "input", type="number", name="later"),
        element(11, "select", element(12, "option"), name="later"),
        element(13, "input", type="date", name="before", value="***"),
        element(14, "select", element(15, "option"), name="before", value="***"),
        element(16, "section", rr_width="80px", rr_height="40px"),
    ]
    events += [event(100, 3, {"source": 5, "id": id, "text": "**", "isChecked": False}) for id in (10, 11)]
    page = replayed(visit(address(http, store(http.console.platform, [*events, change_at(1000)]), 500)))
    for tag in ("input", "select"):
        expect(page.locator(f"{tag}[name=before]")).to_have_value("***")
        expect(page.locator(f"{tag}[name=later]")).to_have_value("**")
    expect(page.locator("section")).to_have_css("background-color", "rgba(128, 128, 128, 0.2)")


@pytest.mark.slow
def test_a_damaged_recording_plays_what_is_left_and_says_so(http, visit):
    platform = http.console.platform
    nonsense = [{"kind": "rrweb", "timestamp": START + 100, "data": None}, event(200, 2, {}), change_at(300, adds=7)]
    for batch in nonsense:
        page = visit(address(http, store(platform, page_at(0, "Cart"), [batch], [change_at(900, "Paid")]), 900))
        expect(heading(page)).to_have_text("Paid")
        expect(region(page, "Browser replay")).to_contain_text("Part of this recording is damaged")

    recording = store(platform, page_at(0, "Cart"), [change_at(400, "Lost")], [change_at(900)])
    with platform.database.write(DEFAULT_TENANT) as session:
        session.execute(update(EventRow).where(EventRow.first_ms == START + 400).values(payload=b"torn"))
    page = visit(address(http, recording, 900))
    expect(region(page, "Browser replay")).to_contain_text("Part of this recording is damaged")
    expect(heading(page)).to_have_text("Cart")


@pytest.mark.slow
def test_a_recording_that_is_cut_off_or_has_no_page_says_so(http, visit):
    platform = http.console.platform
    recording = store(platform, [*page_at(0, "Cart"), change_at(900, "Paid")])
    count_dropped(platform, DEFAULT_TENANT, recording, 12)
    page = visit(address(http, recording, 900))
    expect(heading(page)).to_have_text("Paid")
    expect(region(page, "Browser replay")).to_contain_text("lacks at least 12 events")
    check(page)

    page.goto(address(http, store(platform, [change_at(0), change_at(900)], status="failed")))
    expect(region(page, "Browser replay")).to_contain_text("it ended in a failure")
    expect(region(page, "Browser replay")).to_contain_text("holds no picture")


@pytest.mark.slow
def test_a_recording_plays_while_the_rest_is_on_its_way(http, visit):
    rows = [[change_at(100 * row, f"Step {row}")] for row in range(1, 20)]
    page, held = visit(address(http, "none"), expecting=[404]), []
    page.route("**/events?*after=*", lambda route: held.append(route))
    page.goto(address(http, store(http.console.platform, page_at(0, "Cart"), *rows), 200))
    expect(heading(page)).to_have_text("Step 2")
    page.keyboard.press("End")
    expect(region(page, "Browser replay")).to_contain_text("Loading the recording")
    held.pop().continue_()
    expect(heading(page)).to_have_text("Step 19")


@pytest.mark.slow
def test_a_conversation_shows_the_visit_that_each_moment_falls_in(http, visit):
    agent = new_agent(http)["id"]
    conversation = http.post(f"/api/agents/{agent}/conversations").json()["conversation"]["id"]
    platform, links = http.console.platform, {"agent_id": agent, "conversation_id": conversation}
    note = {"parentId": BODY, "nextId": None, "node": element(9, "hr")}
    store(platform, [*page_at(0, "First visit"), change_at(900, adds=[note])], source="dashboard", **links)
    store(platform, [*page_at(1400, "Second visit"), change_at(4000)], source="dashboard", **links)
    store(platform, [*page_at(2400, "Shop"), change_at(2900)], **links)
    page = visit(address(http, f"context/{conversation}", 500))
    expect(heading(page)).to_have_text("First visit")
    for text in ["Second visit", "Shop"]:
        page.keyboard.press("ArrowRight")
        expect(heading(page)).to_have_text(text)
    page.get_by_role("button", name="Workbench").click()
    expect(heading(page)).to_have_text("Second visit")
