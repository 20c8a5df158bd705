import re

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import PHONE, check
from tests.browser.screens import button
from tests.support.sandboxes import new_repository


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


@pytest.mark.slow
def test_from_no_app_to_a_catalog_read_from_a_chosen_repository(operating, github, visit, tmp_path):
    github.add_repository("acme/shop", new_repository(tmp_path, {".pilothouse/evals/desk.yml": "scenarios: [Hello]"}))
    github.add_repository("acme/site", private=False)
    bare = operating(github_url=github.url)
    page = visit(f"{bare.base_url.join('/settings/integrations')}", also=[github.url])
    expect(page.get_by_text("No App is set up")).to_be_visible()
    check(page)
    button(page, "Create GitHub App").click()
    page.get_by_label("Organization").fill("acme")
    page.keyboard.press("Enter")
    expect(page.get_by_text("These are shown once")).to_be_visible()
    lines = re.findall(r"PILOTHOUSE_(\w+)='(.*?)'", page.locator("#variables").inner_text())

    http = operating(**github.settings | {name.lower(): value for name, value in lines})
    github.callback_url = http.get("/api/github_installations").json()["callback_url"]
    page = visit(f"{http.base_url.join('/settings/integrations')}", also=[github.url], expecting=[422])
    link(page, "Install the GitHub App").click()
    expect(page.get_by_text("The installation is linked")).to_be_visible()
    button(page, "Choose repositories").click()
    page.get_by_label("acme/shop").check()
    check(page, "[role=dialog]")
    button(page, "Save").click()
    expect(link(page, "Start sandbox on acme/shop")).to_be_visible()
    link(page, "Connect GitHub").click()
    expect(page.get_by_text("Scopes: repo, read:user")).to_be_visible()

    github.installation_on("acme").suspended = True
    button(page, "Check again").click()
    expect(page.get_by_text("Unsuspend it on GitHub")).to_be_visible()
    desktop = page.viewport_size
    page.set_viewport_size(PHONE)
    check(page)
    page.set_viewport_size(desktop)
    github.installation_on("acme").suspended = False
    button(page, "Check again").click()
    link(page, "Start sandbox on acme/shop").click()
    expect(page.get_by_role("combobox", name="Repository")).to_have_value("acme/shop")

    page.goto("/catalogs")
    page.get_by_role("button", name="Import").first.click()
    button(page, "Repository").click()
    page.get_by_role("combobox", name="Repository").click()
    page.get_by_role("option", name="acme/shop").click()
    page.get_by_label("Branch, tag or commit").fill("gone")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("acme/shop@gone names no commit")
    page.get_by_label("Branch, tag or commit").fill("")
    button(page, "Review changes").click()
    page.get_by_role("dialog").get_by_role("button", name="Import").click()
    expect(page.get_by_text("acme/shop@main:.pilothouse/evals/desk.yml")).to_be_visible()

    page.goto("/settings/integrations")
    for action in ("Unlink", "Disconnect"):
        button(page, action).click()
        page.get_by_role("dialog").get_by_role("button", name=action).click()
        expect(page.get_by_role("button", name=action)).to_have_count(0)
    assert http.get("/api/repositories").json()["repositories"] == []
