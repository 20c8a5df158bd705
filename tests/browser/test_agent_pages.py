import re

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import PHONE, check
from tests.browser.conftest import DESKTOP
from tests.browser.screens import button, confirm, region
from tests.support.agents import new_agent
from tests.support.processes import wait_for
from tests.support.spans import send, simple


def field(page, label):
    return page.get_by_role("textbox", name=label, exact=True)


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def choose(page, command):
    button(page, "More").click()
    page.get_by_role("dialog").get_by_role("button", name=re.compile(f"^{command}")).click()


def saved(console, page):
    return console.get(f"/api/agents/{re.search('agents/([0-9a-f]+)', page.url)[1]}").json()["agent"]


def check_both_widths(page):
    for size in (PHONE, DESKTOP):
        page.set_viewport_size(size)
        page.wait_for_timeout(50)  # Charts lay themselves out again on the next frame.
        check(page)


@pytest.mark.slow
def test_an_agent_is_built_edited_restored_and_deleted(console, visit):
    page = visit(f"{console.url}/agents", expecting=[409, 422])
    page.get_by_role("link", name="Build your first agent").click()
    button(page, "Create agent").click()
    expect(page.get_by_role("alert")).to_contain_text("Name: It should have at least 2 characters")
    field(page, "Name").fill("Sales")
    page.get_by_role("button", name="Data analyst").click()
    expect(field(page, "Instructions")).to_have_value(re.compile("^You analyse"))
    check_both_widths(page)
    button(page, "Create agent").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Sales")
    first = saved(console, page)
    assert first["tools"] == ["code", "ui"]

    open_tab(page, "Instructions")
    field(page, "Instructions").fill(first["instructions"].replace("Lead with the answer", "Lead with the <b>gist"))
    button(page, "Remove profile").click()
    button(page, "Add action").click()
    page.keyboard.type("Weekly report")
    open_tab(page, "Model")
    page.get_by_label("Turns").fill("7")
    button(page, "JSON Schema").click()
    page.get_by_role("link", name="Run Agent").click()
    confirm(page, "Keep editing")
    check_both_widths(page)
    open_tab(page, "Instructions")
    expect(field(page, "Instructions")).to_have_value(re.compile("<b>gist"))
    check_both_widths(page)

    console.patch(f"/api/agents/{first['id']}", json={"agent": {"model": "o3", "limits": {"max_cost": 1}}})
    button(page, "Save changes").click()
    expect(page.get_by_role("alert")).to_contain_text("Someone changed limits")
    button(page, "Save over theirs").click()
    expect(region(page, "Save")).to_have_count(0)
    now = saved(console, page)
    assert (now["model"], now["limits"], now["response_format"]["type"]) == ("o3", {"max_turns": 7}, "json_schema")
    assert [action["name"] for action in now["action_prompts"]] == ["weekly_report"]

    open_tab(page, "Versions")
    newest = page.get_by_role("article", name="Version 3")
    expect(newest.locator("ins").first).to_contain_text("- Lead with the <b>gist, then")
    expect(newest.locator("del").first).to_contain_text("- Lead with the answer, then")
    check_both_widths(page)
    button(page, "Restore v1").click()
    confirm(page, "Restore")
    expect(page.get_by_role("article", name="Version 4")).to_contain_text("Restored v1")
    assert saved(console, page)["instructions"] == first["instructions"]

    open_tab(page, "Export")
    with page.expect_download() as download:
        page.get_by_role("link", name="sales_agent.py").click()
    assert download.value.path().read_text() == console.get(f"/api/agents/{first['id']}/export").json()["code"]
    check_both_widths(page)

    choose(page, "Archive")
    expect(page.get_by_text("Archived", exact=True)).to_be_visible()
    choose(page, "Delete")
    confirm(page, "Delete")
    expect(page.get_by_role("heading", name="No agents yet")).to_be_visible()
    check_both_widths(page)


@pytest.mark.slow
def test_an_observed_agent_is_found_read_and_copied(console, visit):
    new_agent(console, "Old", status="archived")
    new_agent(console, "Idle")
    send(console, simple("Where is it?"), simple("Refund me", error="Out of stock"))
    wait_for(lambda: console.get("/api/agents", params={"status": "observed"}).json()["agents"])
    page = visit(f"{console.url}/agents?sort=popular")
    cards = page.get_by_role("list", name="Agents").get_by_role("heading")
    expect(cards).to_have_text(["desk", "Idle"])
    check_both_widths(page)
    page.get_by_label("Search agents").fill("old")
    button(page, "Show 1 archived agent").click()
    expect(cards).to_have_text(["Old"])

    page.goto("/agents")
    page.get_by_role("link", name="desk", exact=True).click()
    expect(page.get_by_role("table", name="Recent failures")).to_contain_text("Out of stock")
    check_both_widths(page)
    page.get_by_role("link", name="50%").click()
    expect(page.get_by_role("table", name="Runs").get_by_role("link")).to_have_text(["Refund me", ""])
    check_both_widths(page)

    open_tab(page, "Instructions")
    expect(field(page, "Instructions")).not_to_be_editable()
    button(page, "Make a runnable copy").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("desk (Copy)")
    field(page, "Instructions").fill("Be kind.")
    open_tab(page, "Tools")
    page.get_by_role("checkbox", name="Calculator").check()
    check_both_widths(page)
    copy = saved(console, page)
    page.get_by_role("link", name="Run Agent").click()
    confirm(page, "Save and go")
    expect(page).to_have_url(re.compile("/run"))
    now = console.get(f"/api/agents/{copy['id']}").json()["agent"]
    assert (now["instructions"], now["tools"]) == ("Be kind.", ["code"])
