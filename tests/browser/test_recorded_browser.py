"""An agent's browser, from the page that it was on to the replay."""

import pytest
from playwright.sync_api import expect

from pilothouse import LocalOnly
from tests.browser.tapes import replayed
from tests.runs.test_browsing import does, go, steps
from tests.support.agents import connect, new_agent, run
from tests.support.local_server import Answer
from tests.support.model_server import Reply
from tests.support.site import Site


@pytest.mark.slow
def test_a_page_replays_with_the_styles_of_another_origin(browser, hosted, model):
    http = hosted(auth=LocalOnly(), allow_private_hosts="127.0.0.1")
    connect(http, model)
    with Site() as site, Site() as other:
        other.pages["/theme.css"] = Answer(200, b"h1 { color: teal }", {"Content-Type": "text/css"})
        site.pages["/shop"] = f"<link rel=stylesheet href={other.url}/theme.css><h1>Shop</h1><input value=rope>"
        model.script = steps(does(go(site.url), go(f"{site.url}/shop")), Reply("Done"))
        done = run(http, new_agent(http, tools=["browser"]))
    last_ms = http.get(f"/api/session_recordings/{done['id']}").json()["recording"]["last_ms"]
    with browser.new_page() as page:
        page.goto(f"{str(http.base_url).rstrip('/')}/replay/run/{done['id']}?t={last_ms}")
        expect(replayed(page).locator("h1")).to_have_css("color", "rgb(0, 128, 128)", timeout=15_000)
        expect(replayed(page).locator("input")).to_have_value("****")
