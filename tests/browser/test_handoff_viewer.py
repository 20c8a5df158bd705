"""The embedded viewer and the SDK, from a dashboard on another origin."""

import json
import re
from urllib.parse import quote

import pytest
from flask import Flask
from playwright.sync_api import expect

from pilothouse import LocalOnly
from tests.browser.accessibility import PHONE, check
from tests.browser.handoff import (
    BASIC,
    FURTHER,
    PLACES,
    Site,
    click,
    expect_state,
    issue,
    on_screen,
    picture,
    replace_name,
    report_of,
    start_browsing,
    take_over,
)
from tests.browser.screens import button
from tests.support.agents import trace_of
from tests.support.hosting import wsgi_client
from tests.support.processes import REPOSITORY, wait_for

CORRECTED = "Corrected by the embedded operator"


@pytest.fixture
def site():
    with Site() as server:
        yield server


@pytest.fixture
def browsing(api, model, site):
    """Call it with an agent's fields, for a run whose browser shows the site."""
    runs = []

    def begin(**fields):
        runs.append(start_browsing(api, model, site, **fields)[1])
        return runs[-1]

    yield begin
    for run in runs:
        api.post(f"/api/runs/{run['id']}/cancel")


@pytest.fixture
def embed(api, site, visit):
    """Call it with a run and tools, for the dashboard's page and the viewer in it."""

    def open_dashboard(run, tools, origins=None, **options):
        grant = issue(api, run, tools, [site.origin] if origins is None else origins)
        page = visit(f"{site.origin}/?embed={quote(grant['embed_url'])}", also=[api.server.url], **options)
        page.grant = grant
        return page, page.frame_locator("iframe")

    return open_dashboard


@pytest.mark.parametrize(
    "tools", [pytest.param(BASIC, marks=pytest.mark.slow), BASIC + FURTHER], ids=["basic", "input"]
)
def test_an_operator_corrects_a_field_and_the_agent_reports_it(api, browsing, embed, site, tools):
    run = browsing()
    page, viewer = embed(run, tools)
    expect_state(viewer, "The agent has control")
    assert page.grant["token"] not in page.frames[1].evaluate("location.href")
    click(page, viewer, "ask")

    take_over(viewer)
    page.frames[1].evaluate("location.reload()")
    expect_state(viewer, "You have control")
    replace_name(page, viewer, CORRECTED)
    viewer.get_by_label("Guidance for the agent").fill("Read the field again.")
    button(viewer, "Resume").click()

    report = report_of(api, run)
    assert CORRECTED in report
    assert "Read the field again." in report
    assert "Old name" not in report
    assert len(site.told("click")) == 1
    expect_state(viewer, "Ended")
    expect(picture(viewer)).to_have_count(0)
    expect(viewer.get_by_role("img", name="Pilothouse")).to_be_visible()


def test_a_sign_in_through_a_popup(api, browsing, embed, model, site):
    run, password = browsing(), "correct horse battery"
    page, viewer = embed(run, BASIC + FURTHER)
    take_over(viewer)
    click(page, viewer, "sign-in")
    tabs = viewer.get_by_role("list", name="Tabs")
    expect(button(tabs, "Sign in")).to_have_attribute("aria-current", "true")
    for title in ("Customer", "Sign in"):
        button(tabs, title).click()
        expect(button(tabs, title)).to_have_attribute("aria-current", "true")
    click(page, viewer, "password")
    page.keyboard.type(password)
    page.keyboard.press("Enter")
    expect(tabs).to_have_count(0)
    button(viewer, "Resume").click()

    assert "Signed in" in report_of(api, run)
    assert site.told("password") == [password]
    assert password not in json.dumps([trace_of(api, run), *(prompt.body for prompt in model.prompts)])


def test_paste_input_methods_selects_dialogs_and_files(browsing, embed, site):
    page, viewer = embed(browsing(), BASIC + FURTHER)
    take_over(viewer)
    viewer.get_by_label("Guidance for the agent").fill("pasted ")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.press("ControlOrMeta+x")
    replace_name(page, viewer, "x")
    page.keyboard.press("Backspace")
    page.keyboard.press("ControlOrMeta+v")
    site.wait_until_told("name", "pasted ")
    assert site.told("paste") == ["pasted "]
    for key in ("Shift+ArrowLeft", "ControlOrMeta+c", "End", "ControlOrMeta+v"):
        page.keyboard.press(key)
    site.wait_until_told("name", "pasted  ")
    page.keyboard.press("Backspace")

    devtools = page.context.new_cdp_session(page)
    for composed in ("に", "にほ", "日本"):
        devtools.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "n", "windowsVirtualKeyCode": 229})
        devtools.send("Input.imeSetComposition", {"text": composed, "selectionStart": 1, "selectionEnd": 1})
    devtools.send("Input.insertText", {"text": "日本"})
    devtools.send("Input.dispatchKeyEvent", {"type": "keyDown", "key": "k", "text": "k", "windowsVirtualKeyCode": 229})
    page.keyboard.type("!")
    site.wait_until_told("name", "pasted 日本k!")

    for key in ("Escape", "Escape", "Tab"):
        page.keyboard.press(key)
    expect(viewer.get_by_label("Guidance for the agent")).to_be_focused()

    click(page, viewer, "ask")
    dialog = viewer.get_by_role("alertdialog", name="The page says")
    expect(dialog).to_contain_text("Which order?")
    dialog.get_by_label("Your answer").fill("2077")
    button(dialog, "OK").click()
    site.wait_until_told("answer", "2077")
    expect(dialog).to_have_count(0)

    click(page, viewer, "plan")
    page.mouse.click(*on_screen(viewer, 500, 180), delay=50)
    site.wait_until_told("plan", "Team")

    click(page, viewer, "file")
    with page.expect_file_chooser() as chooser:
        button(viewer, "Choose…").click()
    chooser.value.set_files({"name": "März.txt", "mimeType": "text/plain", "buffer": "Total: 9 €".encode()})
    site.wait_until_told("file", ["März.txt", "Total: 9 €"])


@pytest.mark.slow
def test_a_click_lands_on_the_pixel_seen_at_any_size(browsing, embed, site):
    page, viewer = embed(browsing(), BASIC + FURTHER, device_scale_factor=2)
    take_over(viewer)
    for count, (width, x, y) in enumerate([(1900, 1270, 710), (900, 700, 400), (420, 12, 600)], 1):
        page.set_viewport_size({"width": width, "height": 900})
        page.frames[1].wait_for_function(f"innerWidth === {width - 46}", polling=20)
        page.mouse.move(*on_screen(viewer, x, y), steps=20)
        page.mouse.down()
        page.mouse.up()
        wait_for(lambda count=count: len(site.told("click")) == count)
        assert site.told("click")[-1] == pytest.approx([x, y], abs=1)
    page.mouse.dblclick(*on_screen(viewer, 900, 500))
    site.wait_until_told("double", True)
    page.mouse.wheel(0, 300)
    wait_for(lambda: site.told("scroll"))


@pytest.mark.slow
def test_a_click_does_not_wait_behind_moves(browsing, embed, site):
    page, viewer = embed(browsing(), BASIC + FURTHER)
    take_over(viewer)
    batches = []

    def stall_moves(route):
        batches.append([event["action"] for event in route.request.post_data_json["arguments"]["events"]])
        if set(batches[-1]) != {"move"}:
            route.continue_()

    page.route("**/browser/control", stall_moves)
    page.mouse.move(*on_screen(viewer, 900, 300))
    page.mouse.move(*on_screen(viewer, 700, 500), steps=60)
    page.mouse.down()
    page.mouse.up()
    wait_for(lambda: page.wait_for_timeout(10) or site.told("click"))
    assert batches == [["move"], ["move", "down"], ["up"]]


@pytest.mark.slow
def test_under_wsgi_and_a_prefix_the_viewer_polls(new_console, model, site, visit):
    console = new_console(auth=LocalOnly(), allow_private_hosts=["127.0.0.1"])
    with wsgi_client(console.wrap_wsgi(Flask("host"), "/ops"), "/ops") as http:
        _, run = start_browsing(http, model, site)
        page, sockets = visit(issue(http, run, BASIC + FURTHER)["embed_url"], expecting=[401]), []
        page.on("websocket", sockets.append)
        page.reload()
        take_over(page)
        replace_name(page, page, CORRECTED)
        button(page, "Resume").click()
        assert CORRECTED in report_of(http, run)
        expect_state(page, "Ended")
        assert sockets == []


@pytest.mark.slow
def test_a_checkpoint_is_answered_on_a_phone(api, browsing, site, visit):
    run = browsing(checkpoints=[{"url_pattern": "/customer", "instructions": "Check the <b>name</b>, then approve."}])
    page = visit(issue(api, run, BASIC + FURTHER)["embed_url"], viewport=PHONE, has_touch=True, is_mobile=True)
    expect_state(page, "Waiting for a person")
    expect(page.get_by_text("Check the <b>name</b>, then approve.")).to_be_visible()
    expect(button(page, "Interrupt")).to_have_count(0)
    check(page)

    page.touchscreen.tap(*on_screen(page, *PLACES["name"]))
    expect_state(page, "You have control")
    button(page, "Show the keyboard").tap()
    page.keyboard.press("End")
    page.keyboard.insert_text(" and new")
    page.get_by_label("Your response").fill("Approved")
    button(page, "Send response").tap()
    assert "Old name and new" in report_of(api, run)


def test_only_a_granted_origin_can_frame_it(browsing, embed):
    run = browsing()
    for origins in (["https://dashboard.example.com"], []):
        page, viewer = embed(run, ["status", "stream"], origins, expecting=["frame-ancestors"])
        assert page.frames[1].url.startswith("chrome-error:")
        assert not [url for url in page.requests if "/browser/assets/" in url]
        expect(picture(viewer)).to_have_count(0)


def test_a_view_only_grant_has_no_controls_and_its_revocation_shows(api, browsing, embed):
    run = browsing()
    page, viewer = embed(run, ["status", "stream"])
    expect_state(viewer, "Live")
    expect(button(viewer, "Interrupt")).to_have_count(0)
    api.delete(f"/api/runs/{run['id']}/browser-access/{page.grant['access_id']}").raise_for_status()
    expect(viewer.get_by_role("alertdialog", name="This access was revoked")).to_be_visible()
    expect(viewer.get_by_role("img", name="The last picture, which is not live")).to_be_attached()
    expect(button(viewer, "Reconnect")).to_have_count(0)


@pytest.mark.slow
def test_reconnecting_is_bounded_and_can_be_asked_for(api, browsing, visit):
    grant, sockets, outage = issue(api, browsing(), BASIC), [], []
    page = visit(f"{api.server.url}/browser/sdk.d.ts", expecting=["401", "404", "ERR_FAILED"])
    page.clock.install()

    def connect(socket):
        sockets.append(socket)
        socket.on_message(lambda _: socket.close()) if outage else socket.connect_to_server()

    page.route_web_socket("**/browser/stream", connect)
    page.goto(grant["embed_url"])
    expect_state(page, "Live")
    outage.append(True)
    sockets[0].close()
    expect_state(page, "Reconnecting")
    expect(picture(page)).to_have_count(0)
    expect(button(page, "Interrupt")).to_have_count(0)
    wait_for(lambda: page.clock.run_for(1000) or button(page, "Reconnect").is_visible())
    assert len(sockets) == 7

    outage.clear()
    button(page, "Reconnect").click()
    expect_state(page, "Live")
    expect(picture(page)).to_be_visible()


USE_THE_SDK = """async (grant) => {
  const { PilothouseBrowser, PilothouseBrowserError } = await import(grant.sdk_url);
  const browser = new PilothouseBrowser(grant);
  const refusal = (call) => call.catch((e) => e instanceof PilothouseBrowserError && [e.status, e.code]);
  const watched = (transport) => new Promise((resolve) => {
    const onFrame = (frame) => resolve(createImageBitmap(frame).finally(watch.close));
    const watch = new PilothouseBrowser({ ...grant, transport }).watch({ onFrame });
  });
  const seen = { early: await refusal(browser.click({ selector: "#name" })) };
  seen.shot = await refusal(browser.screenshot());
  seen.shapes = (await Promise.all(["websocket", "polling"].map(watched))).map(({ width, height }) => width / height);
  await browser.interrupt();
  while ((await browser.status()).intervention?.state !== "paused");
  await browser.type("Typed by the SDK!", "#name");
  await browser.click({ selector: "#name" });
  await browser.pressKey("End");
  await browser.pressKey("Backspace");
  await browser.selectOption("#plan", "Team");
  await browser.upload([new File(["9 €"], "total.txt")], "#file");
  await browser.scroll(10);
  await browser.resume();
  return seen;
}"""


def test_the_sdk_from_another_origin(api, browsing, site, visit):
    run = browsing()
    page = visit(site.origin, also=[api.server.url], expecting=[403, 409])
    seen = page.evaluate(USE_THE_SDK, issue(api, run, BASIC + FURTHER, [site.origin]))
    assert seen == {"early": [409, "NOT_PAUSED"], "shot": [403, "TOOL_NOT_ALLOWED"], "shapes": [16 / 9, 16 / 9]}
    assert "Typed by the SDK" in report_of(api, run)
    assert (site.told("name")[-1], site.told("plan")) == ("Typed by the SDK", ["Team"])
    assert site.told("file") == [["total.txt", "9 €"]]


@pytest.mark.slow
def test_the_examples_in_the_manual(api, browsing, site, visit):
    run = browsing()
    grant = issue(api, run, BASIC, [site.origin])
    embedding, correcting = re.findall(r"```js\n(.*?)```", (REPOSITORY / "docs/handoff.md").read_text(), re.DOTALL)
    page = visit(site.origin, also=[api.server.url])
    page.set_content('<div id="live-browser"></div>')
    page.evaluate(f"(grant) => {{ {embedding} }}", grant)
    expect_state(page.frame_locator("iframe"), "Live")
    page.evaluate(f"async (grant) => {{ {correcting} }}", grant)
    assert CORRECTED in report_of(api, run)
