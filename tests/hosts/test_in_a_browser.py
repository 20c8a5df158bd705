"""A mounted console and the plain pages, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser import conftest as browser_fixtures
from tests.browser.accessibility import AXE, VIOLATIONS
from tests.browser.runs import exchange, order_run, send
from tests.browser.screens import rows
from tests.hosts.host_app import PASSWORD

visit = browser_fixtures.visit
browser = browser_fixtures.browser


@pytest.mark.slow
@pytest.mark.parametrize("workers", [["--workers=1"], ["--workers=2", "--preload"]], ids=" ".join)
def test_three_tabs_stay_live_on_gunicorns_sync_workers(workers, host, visit):
    host.serve("gunicorn", "--worker-class=sync", *workers, "flask_app:app")
    host.ask("The first question")
    first = visit(f"{host.url}/pilothouse", expecting=[404])  # The example has no favicon.
    first.get_by_label("User").fill("staff")
    first.get_by_label("Password").fill(PASSWORD)
    first.get_by_role("button", name="Sign in").click()
    tabs = [first, first.context.new_page(), first.context.new_page()]
    for tab in tabs[1:]:
        tab.goto("/pilothouse/traces")
    for tab in tabs:
        expect(rows(tab)).to_have_count(1)

    host.ask("The second question")  # It would never be answered if a tab held the only worker.
    for tab in tabs:
        tab.bring_to_front()
        expect(rows(tab)).to_contain_text(["The second question", "The first question"])
    asked = [url.removeprefix(host.url) for url in first.requests]
    assert [path for path in asked if not path.startswith(("/pilothouse", "/sign-in", "/favicon"))] == []


@pytest.mark.slow
def test_the_plain_pages_work_with_javascript_off(serve, visit):
    server = serve()
    with server.client() as http:
        send(http, run := order_run(), exchange("Do you sell tents?"), exchange("Pay", error="Timed out"))
    page = visit(f"{server.url}/console", java_script_enabled=False)

    page.get_by_role("searchbox").fill("tents")
    page.get_by_label("Status").select_option("ok")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("link", name="Do you sell tents?").click()
    page.locator("a.span").last.click()
    expect(page.get_by_text("gen_ai.input.messages")).to_be_visible()
    page.get_by_role("link", name="Metrics").click()
    page.get_by_role("link", name="timeout", exact=True).click()
    expect(page.locator("tbody tr")).to_have_text([re.compile("Pay")])

    # axe-core is a script, so it needs a page that runs them.
    phone = visit(f"{server.url}/console", viewport={"width": 390, "height": 844})
    for path in ("/traces", f"{run.path}?span={run.spans[1]['spanId']}", "/metrics"):
        phone.goto(f"/console{path}")
        phone.evaluate(AXE.read_text())
        assert phone.evaluate("document.documentElement.scrollWidth") <= 390
        for scheme in ("light", "dark"):
            phone.emulate_media(color_scheme=scheme)
            assert phone.evaluate(VIOLATIONS, "html") == [], f"{path} in {scheme}"
