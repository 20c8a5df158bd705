import re

import pytest
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Mount, Route

from pilothouse import LocalOnly
from tests.browser.runs import exchange, send
from tests.browser.screens import button, region, rows
from tests.support.hosting import asgi_client, wsgi_client

MOST_SCRIPT_BYTES = 200_000
SCRIPT_BYTES = """performance.getEntriesByType("resource")
    .filter((entry) => entry.name.endsWith(".js")).reduce((sum, entry) => sum + entry.encodedBodySize, 0)"""
SET_HIDDEN = """(hidden) => {
    Object.defineProperty(document, "hidden", {value: hidden, configurable: true});
    document.dispatchEvent(new Event("visibilitychange"));
}"""


def is_stream(request):
    return "/api/events?" in request.url


def test_the_first_page_needs_at_most_200_kb_of_script(console, visit):
    page = visit(console.url)
    expect(page.get_by_text("Send your first trace")).to_be_visible()
    send(console, exchange("Hello"))
    expect(rows(page)).to_have_count(1)
    assert 50_000 < page.evaluate(SCRIPT_BYTES) <= MOST_SCRIPT_BYTES


def test_the_palette_goes_to_pages_traces_and_searches(console, visit):
    run = send(console, exchange("Lost parcel"), exchange("Refund"))
    page = visit(f"{console.url}/nowhere")
    expect(page.get_by_text("There is no such page")).to_be_visible()

    def command(text):
        page.keyboard.press("Control+k")
        page.get_by_role("dialog").get_by_role("combobox").fill(text)
        page.keyboard.press("Enter")
        expect(page.get_by_role("dialog")).to_be_hidden()

    command("metr")
    expect(page).to_have_title("Metrics · Pilothouse")
    command(run.trace_id[:8])
    expect(page).to_have_url(console.url + run.path)
    expect(region(page, "Conversation")).to_contain_text("Lost parcel")
    command("refund")
    expect(rows(page)).to_have_count(1)
    command("dark")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


@pytest.mark.parametrize("ending", ["", "/"])
def test_everything_stays_under_a_mount_prefix(new_console, visit, ending):
    host = Starlette(routes=[Mount("/ops/pilot", new_console(auth=LocalOnly()))])
    with asgi_client(host, "/ops/pilot") as client:
        base = str(client.base_url).rstrip("/")
        page = visit(base + ending)
        expect(page.get_by_role("tabpanel")).to_contain_text(f'ENDPOINT="{base}"')
        run = send(client, exchange("Mounted"))
        rows(page).click()
        expect(page).to_have_url(base + run.path)
        page.reload()
        button(page, "Good answer").click()
        expect(button(page, "Good answer")).to_have_attribute("aria-pressed", "true")
        page.get_by_role("link", name="Metrics").click()
        expect(region(page, "Agents")).to_contain_text("Support")
        assert [url for url in page.requests if not url.startswith((base, "data:"))] == []
        page.close()


def test_a_hidden_tab_closes_its_stream_and_catches_up_later(console, visit):
    send(console, exchange("Before"))
    page = visit(f"{console.url}/traces")
    send(console, exchange("Streamed", ago=20))
    expect(rows(page)).to_have_count(2)
    with page.expect_event("requestfailed", is_stream):
        page.evaluate(SET_HIDDEN, True)
    send(console, exchange("While hidden", ago=10))
    with page.expect_request(is_stream):
        page.evaluate(SET_HIDDEN, False)
    expect(rows(page)).to_have_count(3)


@pytest.mark.slow
def test_the_page_says_when_it_is_cut_off_and_recovers(console, visit):
    send(console, exchange("Before"))
    page = visit(f"{console.url}/traces", expecting=["net::ERR"])
    expect(rows(page)).to_have_count(1)
    console.server.kill()
    expect(page.get_by_text("reconnecting")).to_be_visible()
    console.server.restart()
    send(console, exchange("After", ago=10))
    expect(rows(page)).to_have_count(2)
    expect(page.get_by_text("live", exact=True)).to_be_visible()


def test_under_wsgi_the_page_polls(new_console, visit):
    with wsgi_client(new_console(auth=LocalOnly()).wsgi) as client:
        page = visit(str(client.base_url))
        expect(page.get_by_text("Send your first trace")).to_be_visible()
        send(client, exchange("Polled"))
        expect(rows(page)).to_have_count(1)
        assert not [url for url in page.requests if "/api/events?" in url]
        page.close()


def test_a_host_decides_who_may_do_what_and_how_to_sign_in_and_out(new_console, visit):
    session = {"user": "keeper"}
    console = new_console(
        auth=lambda request: session.get("user"),
        permission_checker=lambda actor, action, subject: action != "manage_api_keys",
        sign_in_path="/sign-in",
        sign_out_path="/sign-out",
    )

    async def sign_out(request):
        return PlainTextResponse(await request.body())

    host = Starlette(routes=[Route("/sign-out", sign_out, methods=["POST"]), Mount("/pilot", console)])
    with asgi_client(host, "/pilot") as client:
        page = visit(f"{client.base_url}settings/keys", expecting=[401, 404])
        expect(page.get_by_text("No keys yet")).to_be_visible()
        expect(page.get_by_role("navigation", name="Main")).to_contain_text("keeper")
        expect(button(page, "New key")).to_have_count(0)

        button(page, "Sign out").click()
        expect(page.locator("body")).to_have_text(re.compile(r"_method=delete&csrf_token=\S+"))

        page.goto(f"{client.base_url}metrics")
        expect(page.get_by_text("No traffic yet")).to_be_visible()
        session.clear()
        button(page, "1h").click()
        expect(page.get_by_role("link", name="Sign in")).to_have_attribute("href", "/sign-in")
        page.close()
