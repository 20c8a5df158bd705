import re

import pytest
from playwright.sync_api import expect

from pilothouse.sandboxes.local.server import stop_server
from pilothouse.sandboxes.local.workspace import Workspace
from tests.browser.accessibility import PHONE, check
from tests.browser.screens import button, confirm, region
from tests.support.sandboxes import TINY_BOOT, new_repository, workspace_of

SETUP = """setup:
  - echo Installing; until test -e go; do sleep 0.05; done; echo Installed
  - test -e mended || { echo 'No module named <b>orders</b>'; exit 1; }"""


@pytest.mark.slow
def test_a_boot_is_followed_resumed_and_stopped(operating, visit, tmp_path):
    http = operating()
    repository = new_repository(tmp_path / "shop", {".pilothouse/sandbox.yml": TINY_BOOT.replace("setup: []", SETUP)})
    page = visit(f"{http.base_url.join('/sandboxes')}", expecting=[404, 422])
    expect(page.get_by_text("they need the operator token")).to_be_visible()
    page.goto(f"/api/operator?token={http.headers['Authorization'].removeprefix('Bearer ')}")
    page.goto("/sandboxes")
    button(page, "Start sandbox").click()
    expect(page.get_by_text("it is not isolated")).to_be_visible()
    page.get_by_role("combobox", name="Repository").fill(str(repository))
    page.get_by_label("Branch, tag or commit").fill("no good")
    page.keyboard.press("Enter")
    expect(page.get_by_text("not a name that git allows")).to_be_visible()
    check(page, "[role=dialog]")
    page.get_by_label("Branch, tag or commit").fill("")
    page.keyboard.press("Enter")

    expect(region(page, "Log of setup")).to_contain_text(re.compile(r"\nInstalling\n"))
    checkout = workspace_of(http, {"id": page.url.rpartition("/")[2]}) / "app"
    (checkout / "go").touch()
    expect(region(page, "Log of setup")).to_contain_text(re.compile(r"\nNo module named <b>orders</b>\n"))
    expect(button(page, "Resume from setup")).to_be_visible()
    check(page)
    (checkout / "mended").touch()
    button(page, "Resume from setup").click()
    expect(page.get_by_text("Ready", exact=True)).to_be_visible()
    expect(region(page, "Log of start")).to_contain_text('"GET /mcp HTTP/1.1" 405')
    page.set_viewport_size(PHONE)
    check(page)

    assert stop_server(Workspace(checkout.parent))
    expect(page.get_by_text("App stopped", exact=True)).to_be_visible()
    expect(page.get_by_text("The app is not running")).to_be_visible()
    check(page)
    button(page, "Restart the app").click()
    expect(page.get_by_text("Ready", exact=True)).to_be_visible()

    button(page, "Stop").click()
    confirm(page, "Stop sandbox")
    expect(page.get_by_text("its logs went with it")).to_be_visible()
    page.goto("/sandboxes")
    expect(page.get_by_role("row", name="shop@main")).to_contain_text("Stopped")
    check(page)
