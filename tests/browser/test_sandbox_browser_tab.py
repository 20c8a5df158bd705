"""The Browser tab of a sandbox's page."""

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import PHONE, check
from tests.browser.handoff import expect_state, on_screen
from tests.browser.screens import button, confirm, region
from tests.conftest import OPERATOR_TOKEN
from tests.support.sandbox_browsers import read_browser
from tests.support.sandboxes import TINY_SERVER, boot, new_repository

LINK = b'<a href="/checkout" style="position: fixed; inset: 200px 0 0">Check out</a>'
SERVER = TINY_SERVER.replace('</h1>"', f'</h1>" + {LINK!r}')


@pytest.mark.slow
def test_start_use_stop_and_play_back(operator, visit, tmp_path):
    http = operator
    sandbox = boot(http, new_repository(tmp_path / "shop", {"server.py": SERVER}))
    page = visit(str(http.base_url.join(f"/api/operator?token={OPERATOR_TOKEN}")))
    page.goto(f"/sandboxes/{sandbox['id']}?tab=browser")
    page.get_by_label("Testing").check()
    check(page)
    button(page, "Start browser").click()
    view = region(page, "Live browser")
    expect_state(view, "Click the page to take control")
    assert read_browser(http, sandbox)["capabilities"] == ["testing"]
    page.mouse.click(*on_screen(view, 300, 400))
    expect(view).to_contain_text("/checkout")
    expect_state(view, "You have control")
    check(page)
    button(view, "Release control").click()
    expect_state(view, "Click the page to take control")
    page.set_viewport_size(PHONE)
    check(page)
    button(page, "Stop browser").click()
    confirm(page, "Stop browser")
    expect(page.get_by_text("The last browser stopped after 1 minute")).to_be_visible()
    page.get_by_role("link", name="Play recording").click()
    expect(page.get_by_text("had the browser").first).to_be_visible()
