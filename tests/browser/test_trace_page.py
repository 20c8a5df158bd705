import base64
import json
import random
import re
import struct
import zlib

import pytest
from playwright.sync_api import expect

from tests.browser.runs import LARGE_INTEGER, Run, exchange, order_run, says, send, stored
from tests.browser.screens import button, confirm, region, rows


def noise_png(side):
    """Noise does not compress, so the file is as large as its pixels."""

    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    noise = random.Random(1)
    pixels = b"".join(b"\0" + noise.randbytes(side * 3) for _ in range(side))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(pixels, 0)) + chunk(b"IEND", b"")


def test_a_run_reads_as_one_conversation_beside_its_waterfall(console, visit):
    page = visit(console.url + send(console, order_run()).path)
    turns = region(page, "Conversation").get_by_role("article")
    expect(turns).to_have_count(6)
    expect(turns).to_contain_text(["Be brief.", "my orders?", "Look both up.", "In Leeds", "No such order", "One is"])
    expect(turns.nth(3)).to_contain_text(str(LARGE_INTEGER))
    expect(turns.nth(4)).to_contain_text("failed")
    expect(turns.last.locator("strong")).to_have_text("Leeds")

    spans = page.get_by_role("treeitem")
    whole, second_half = (spans.nth(index).locator("[style*=left][style*=width]").bounding_box() for index in (0, 4))
    assert abs(second_half["x"] - (whole["x"] + whole["width"] / 2)) < 1
    assert abs(second_half["width"] - whole["width"] / 2) < 1

    page.get_by_text("~$0.00054").hover()
    expect(page.get_by_role("tooltip")).to_contain_text("2,000 × $0.15 / 1M")
    page.get_by_role("link", name="u-7").click()
    expect(page).to_have_url(f"{console.url}/traces?user=u-7")
    expect(rows(page)).to_have_count(1)


def test_the_selected_span_is_in_the_url_and_shows_all_that_was_sent(console, visit):
    page = visit(console.url + send(console, order_run()).path)
    panel, spans = region(page, "Span"), page.get_by_role("treeitem")

    page.get_by_role("button", name=re.compile("^gpt-4o-mini · 1s")).click()
    expect(spans.nth(4)).to_have_attribute("aria-selected", "true")
    expect(panel).to_contain_text("In Leeds")
    button(panel, "Show earlier turns (1)").click()
    expect(panel).to_contain_text("Be brief.")
    panel.get_by_role("tab", name="Cost").click()
    expect(panel).to_contain_text("200 × $0.60 / 1M")

    page.keyboard.press("k")
    panel.get_by_role("tab", name="Events").click()
    page.reload()
    expect(panel.get_by_role("tabpanel")).to_contain_text("retry at 510ms")

    spans.last.click()
    expect(panel.get_by_role("tabpanel")).to_contain_text(str(LARGE_INTEGER))
    page.keyboard.press("Home")
    page.keyboard.press("ArrowLeft")
    expect(spans).to_have_count(1)
    button(page, "Expand all").click()
    spans.last.click()
    button(panel, "Traces with this account").click()
    expect(page).to_have_url(f"{console.url}/traces?attr.account={LARGE_INTEGER}")
    expect(rows(page)).to_have_count(1)


def test_a_subagents_turns_carry_its_name(console, visit):
    run = exchange("Write a brief")
    checker = run.span(
        "invoke_agent Checker", {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "Checker"}
    )
    run.chat([says("user", "Check this claim")], "Supported.", parent=checker, start=200)
    questions = visit(console.url + send(console, run).path).get_by_role("article", name="User")
    expect(questions).to_have_text(["UserWrite a brief", "UserCheckerCheck this claim"])


def test_markup_stays_text_and_no_remote_image_loads(console, visit):
    markup = '<img src="x" id="injected"><script>document.title = "injected"</script>'
    run = Run(markup)
    photo = {"type": "uri", "modality": "image", "uri": "https://photos.example/cat.png"}
    answer = f"{markup}\n\n![chart](https://charts.example/a.png) [run](javascript:void(0)) ![own](api/traces/export)"
    run.chat([says("user", [{"type": "text", "content": markup}, photo])], answer)
    run.tool(markup, {markup: markup}, markup)
    send(console, run)

    page = visit(f"{console.url}/traces")
    rows(page).get_by_role("link", name=markup).click()
    expect(page.get_by_role("article", name="Assistant")).to_contain_text(markup)
    for host in ("photos.example", "charts.example"):
        expect(page.get_by_role("link", name=host)).to_have_attribute("target", "_blank")
    expect(page.locator("main img, main script, #injected, a[href^=javascript]")).to_have_count(0)
    expect(page).to_have_title(f"{markup} · Pilothouse")


def test_prompts_read_as_they_were_typed(console, visit):
    prompt = "<rules>\nOpen __init__.py in C:\\dir\\_x\n</rules>\n\n[secret]: hidden"
    run = Run()
    run.chat([says("system", prompt[8:]), says("user", prompt)], "Done")
    page = visit(console.url + send(console, run).path)
    assert page.get_by_role("article", name="User").inner_text().endswith(prompt)
    assert "Open __init__.py in C:\\dir\\_x" in page.get_by_role("article", name="System").inner_text()
    page.goto(f"/console{run.path}")
    expect(page.locator(".turn .text")).to_have_text([prompt[8:], prompt])


def test_large_images_and_texts_leave_the_page_light(console, visit):
    run = Run()
    content = base64.b64encode(noise_png(1000)).decode()
    image = {"type": "blob", "modality": "image", "mime_type": "image/png", "content": content}
    run.chat([says("user", [image])], "A very long answer. " * 200_000)
    for number in range(128):
        run.span(f"step {number}")
    page = visit(console.url + send(console, run).path)

    picture = page.get_by_role("article", name="User").get_by_role("img", name="Image")
    expect(picture).to_have_js_property("naturalWidth", 1000)
    expect(picture).to_have_attribute("src", re.compile("/files/"))
    answer = page.get_by_role("article", name="Assistant")
    assert len(answer.text_content()) < 5000
    answer.get_by_role("button", name="Show more").click()
    assert 50_000 < len(answer.text_content()) < 60_000


@pytest.mark.slow
def test_five_thousand_spans_draw_only_what_is_in_view(console, visit):
    run = Run(ms=50_000)
    for number in range(2500):
        run.chat([says("user", f"Question {number}")], f"Answer {number}", start=number * 20, ms=10)
        last = run.tool("save", {"n": number}, f"Saved {number}", start=number * 20 + 10, ms=10)
    page = visit(f"{console.url}{send(console, run).path}?span={last}")

    expect(page.get_by_role("treeitem", selected=True)).to_be_in_viewport()
    expect(region(page, "Conversation").get_by_text("Saved 2499")).to_be_in_viewport()
    assert page.locator("*").count() < 2500
    page.get_by_role("tree").press("Home")
    page.keyboard.press("j")
    expect(region(page, "Conversation").get_by_text("Answer 0", exact=True)).to_be_in_viewport()


def test_a_trace_fills_in_while_its_spans_arrive(console, visit):
    run = exchange("Anyone there?", "Yes.")
    root, call = run.spans
    page = visit(console.url + run.path, expecting=[404])
    expect(page.get_by_text("There is no such trace")).to_be_visible()

    run.spans = [call]
    send(console, run)
    expect(page.get_by_role("article", name="Assistant")).to_contain_text("Yes.")
    expect(page.get_by_role("link", name="Running")).to_be_visible()

    run.spans = [root]
    send(console, run)
    expect(page.get_by_role("treeitem")).to_have_count(2)
    expect(page.get_by_role("link", name="OK", exact=True)).to_be_visible()


@pytest.mark.slow
def test_a_trace_is_rated_noted_exported_and_deleted(console, visit):
    run = send(console, exchange("Rate me"), exchange("Another"))
    page = visit(console.url + run.path)
    scores = page.get_by_role("list", name="Thumbs, notes and scores").get_by_role("listitem")

    for thumb, shown in [("Good answer", ["Good"]), ("Bad answer", ["Bad"]), ("Bad answer", [])]:
        button(page, thumb).click()
        expect(scores).to_have_count(len(shown))
        expect(button(page, thumb)).to_have_attribute("aria-pressed", json.dumps(bool(shown)))
    page.get_by_role("textbox", name="Note").fill("Too curt, j and k")
    button(page, "Add note").click()
    expect(scores).to_contain_text(["Too curt, j and k"])
    assert stored(console, noted=True)[0]["trace_id"] == run.trace_id
    button(scores, "Remove").click()
    confirm(page, "Remove")
    expect(scores).to_have_count(0)

    button(page, "Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="OTLP").click()
    assert b"Rate me" in download.value.path().read_bytes()

    def reply_after_the_event(route):
        response = route.fetch()
        page.wait_for_timeout(1000 if route.request.method == "DELETE" else 0)
        route.fulfill(response=response)

    page.route(re.compile(r"/api/traces\?trace_id="), reply_after_the_event)
    button(page, "Delete").click()
    confirm(page, "Delete")
    expect(rows(page)).to_have_count(1)
    expect(rows(page)).to_contain_text("Another")


def test_a_trace_without_messages_names_the_switch(console, visit):
    run = Run(error="429 Too Many Requests")
    run.chat()
    page = visit(console.url + send(console, run).path)
    hint = console.get(f"/api{run.path}").json()["trace"]["capture_hint"]
    expect(region(page, "Conversation")).to_contain_text(hint["switch"])
    expect(region(page, "Conversation")).to_contain_text("The run failed: 429 rate limit")
