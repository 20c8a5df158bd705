import os
import re
import shutil
from contextlib import ExitStack
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

BROWSERS = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"]
DESKTOP = {"width": 1440, "height": 900}
REPORT_VIOLATIONS = """
addEventListener("securitypolicyviolation", (e) => console.error(`CSP: ${e.violatedDirective} ${e.blockedURI}`))
"""

expect.set_options(timeout=15_000)


@pytest.fixture(scope="module")
def browser():
    """For one module at a time: while Playwright runs, no other test in the thread can start an event loop."""
    path = os.environ.get("PILOTHOUSE_BROWSER_PATH") or next(filter(None, map(shutil.which, BROWSERS)), None)
    assert path, "Install Chromium, or set PILOTHOUSE_BROWSER_PATH."
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Call it with a URL and Playwright's context options, for a page.

    The test fails on a script error, a policy violation, a failed request whose status is not `expecting`,
    or a request to a host that is not its own or in `also`, which is stopped before it leaves.
    """
    faults = []

    def open_page(url, expecting=(), also=(), **options):
        origin = "{0.scheme}://{0.netloc}/".format(urlsplit(url))
        defaults = {"base_url": origin, "viewport": DESKTOP, "locale": "en-US", "timezone_id": "UTC"}
        context = contexts.enter_context(browser.new_context(**defaults | options))
        context.set_default_timeout(15_000)
        context.add_init_script(REPORT_VIOLATIONS)
        context.route(re.compile(f"^(?!{'|'.join(map(re.escape, [origin, *also]))})"), refuse)
        page = context.new_page()
        page.requests = []
        page.on("request", lambda request: page.requests.append(request.url))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda message: note(message, expecting))
        page.goto(url)
        return page

    def refuse(route):
        faults.append(f"Asked another host for {route.request.url}")
        route.abort()

    def note(message, expecting):
        if message.type == "error" and not any(str(expected) in message.text for expected in expecting):
            faults.append(f"{message.text} at {message.location['url']}")

    with ExitStack() as contexts:
        yield open_page
        assert faults == []


@pytest.fixture
def console(serve):
    """An HTTP client of a new, empty local console, whose address is its `url`."""
    server = serve()
    with server.client() as client:
        client.url, client.server = server.url, server
        yield client
