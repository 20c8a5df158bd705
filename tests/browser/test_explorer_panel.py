"""The explorer and its sign-in on the Explorations tab, with a Django shop that has never heard of the console."""

import threading

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import PHONE, check
from tests.browser.handoff import expect_state, on_screen, take_over
from tests.browser.screens import button, confirm, region
from tests.conftest import OPERATOR_TOKEN
from tests.support.agents import connect
from tests.support.apps import LOGIN, PASSWORD, app_repository
from tests.support.explorer import following, go, propose, ref_of, results
from tests.support.model_server import Reply
from tests.support.processes import wait_for
from tests.support.projects import boot_project, new_project
from tests.support.sandbox_browsers import read_browser


@pytest.mark.slow
@pytest.mark.usefixtures("no_install")
def test_sign_in_both_ways_and_watch_a_walk(operating, visit, model, tmp_path):
    http = operating()
    connect(http, model)
    project = new_project(http, app_repository(tmp_path / "shop", "django"))
    sandbox = boot_project(http, project)
    page = visit(str(http.base_url.join(f"/api/operator?token={OPERATOR_TOKEN}")))
    page.goto(tab := f"/projects/{project['id']}?tab=explorations")
    button(page, "Add an account").click()
    for label, value in (("Login URL", f"{sandbox['url']}/login"), ("Login", LOGIN), ("Password", PASSWORD)):
        page.get_by_label(label, exact=True).fill(value)
    check(page, "[role=dialog]")
    confirm(page, "Save account")
    expect(page.get_by_text(f"{LOGIN}, at /login")).to_be_visible()

    thinking = threading.Event()
    model.script = following(
        [("sign_in", {"secret_ref": "APP_SIGN_IN"}), go("/orders/1")],
        lambda prompt: ("browser_click", {"ref": ref_of(prompt, '[^"]*receipt')}),
        [("read_last_email", {"to": LOGIN}), propose("Was the receipt for A-1001 sent?", tools=["find_receipts"])],
        lambda _: Reply("Done.", pause=None if thinking.is_set() else thinking),
    )
    button(page, "Explore the app").click()
    expect(page.get_by_text(f"It signs in as {LOGIN}.")).to_be_visible()
    confirm(page, "Start exploring")
    expect(page.get_by_text("Was the receipt for A-1001 sent?").first).to_be_visible(timeout=60_000)
    wait_for(lambda: len(model.prompts) == 4)
    mail, verdict = results(model.prompts[-1])[-2:]
    assert (mail["subject"], mail["links"][0]["path"]) == ("Receipt for A-1001", "/orders/1?from=mail")
    assert (verdict["verdict"], verdict["missing_tools"]) == ("needs_tool", ["find_receipts"])
    view = region(page, "Live browser")
    expect(view).to_contain_text("/orders/1")
    take_over(view, "Take over")
    thinking.set()
    button(view, "Hand back").click()
    wait_for(lambda: read_browser(http, sandbox)["status"] == "stopped")
    assert PASSWORD not in str([prompt.body for prompt in model.prompts])

    page.goto(tab)
    button(page, "Sign in by hand").click()
    expect_state(view, "Click the page to take control")
    check(page)
    page.mouse.click(*on_screen(view, 122, 16))
    expect(view).to_contain_text("/login")
    for _ in range(4):  # Past the three links.
        page.keyboard.press("Tab")
    page.keyboard.type(LOGIN)
    page.keyboard.press("Tab")
    page.keyboard.type(f"{PASSWORD}\n")
    expect(view).not_to_contain_text("/login", timeout=30_000)
    button(page, "Save the browser's sign-in").click()
    expect(page.get_by_text("Browsers that the project starts begin with it.")).to_be_visible()
    wait_for(lambda: read_browser(http, sandbox)["status"] == "stopped")
    button(page, "Check sign-in").click()
    expect(page.get_by_text("The app accepted the login")).to_be_visible(timeout=60_000)
    page.set_viewport_size(PHONE)
    check(page)
    button(page, "Use no sign-in").click()
    confirm(page, "Remove sign-in")
    expect(button(page, "Add an account")).to_be_visible()
