"""From a failed trace to a proven fix, and the upkeep of a suite, all by clicking."""

import json
import re

import pytest
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.routing import Mount

from pilothouse import LocalOnly
from tests.browser.desk import STRONG, WEAK, open_desk
from tests.browser.screens import button, confirm, region, rows
from tests.browser.test_evaluation_forms import check_both_widths
from tests.browser.test_evaluation_page import page_of, scenarios
from tests.support.agents import connect, new_agent, run
from tests.support.hosting import asgi_client
from tests.support.model_server import ANSWER, Reply
from tests.support.suites import new_suite, read, run_suite

pytestmark = pytest.mark.slow

CATALOG = """
catalog: shop
products:
  - key: desk
    agent: Support
    sets:
      - key: smoke
        scenarios:
          - {key: anywhere, prompt: Hello}
          - {key: live, prompt: Hello again, production_only: true}
"""


def link(scope, name):
    return scope.get_by_role("link", name=name)


def answer_as_told(prompt):
    period = "30 days" if "30 days" in json.dumps(prompt.body) else "a while"
    return Reply(f"You may return anything within {period} of its delivery.")


@pytest.fixture(params=["served", "mounted"])
def http(request, new_console):
    if request.param == "served":
        yield request.getfixturevalue("console")
        return
    console = new_console(auth=LocalOnly(), allow_private_hosts=["127.0.0.1"])
    with asgi_client(Starlette(routes=[Mount("/ops/pilot", console)]), "/ops/pilot") as client:
        yield client


def test_a_failed_trace_becomes_a_scenario_that_proves_its_fix(http, model, visit):
    connect(http, model)
    model.script = lambda _: Reply("The request was refused.", status=400)
    run(http, new_agent(http, "Support", provider="openai", model=STRONG), "How long do I have to return it?")
    model.script = answer_as_told
    page = page_of(visit, http, "/traces")
    dialog = page.get_by_role("dialog")
    rows(page).click()
    button(page, "Save as scenario").first.click()
    dialog.get_by_label("Contains").fill("30 days")
    confirm(page, "Save scenario")
    link(dialog, "Open the evaluation").click()

    button(page, "Run").click()
    dialog.get_by_role("combobox", name="Compare models").fill(f"{STRONG},{WEAK},")
    page.keyboard.press("Tab")
    dialog.get_by_label("Keep for later runs").check()
    expect(dialog).to_contain_text("1 scenario × 2 models")
    confirm(page, "Start run")
    fix = region(page, "What to fix").get_by_role("article", name="missing content")
    expect(fix).to_contain_text("1 scenario · both models")

    link(fix, "instructions").click()
    page.get_by_role("textbox", name="Instructions").first.fill("Returns are taken for 30 days.")
    button(page, "Save changes").click()
    expect(button(page, "Save changes")).to_have_count(0)
    link(page, "Back to run #1").click()
    expect(page.get_by_text("Run #1 is stale")).to_be_visible()
    expect(link(page, "Back to run #1")).to_have_count(0)
    button(page, "Run again").click()
    confirm(page, "Start run")
    expect(region(page, "Runs")).to_contain_text("+2 passed vs #1")
    expect(region(page, "What to fix")).to_contain_text("No faults")

    link(page, "Compare runs").click()
    expect(region(page, "Fixed")).to_contain_text("How long do I have")
    page.go_back()
    link(page, "Run report").click()
    page.reload()
    expect(page.frame_locator("iframe").locator("body")).to_contain_text("How long do I have")
    assert [url for url in page.requests if not url.startswith((str(http.base_url), "data:"))] == []
    page.close()


def test_a_run_of_one_scenario_says_that_it_is_partial(hosted, model, visit):
    http, suite = open_desk(hosted, model, trials=1, judge_kind="rules")
    for _ in range(4):
        run_suite(http, suite)
    run_suite(http, suite, keys=["hello"])
    page = page_of(visit, http, "/evaluations")
    expect(page.get_by_text("Partial run: 1 of 4 scenarios")).to_be_visible()
    expect(region(page, "Pooled figures")).to_contain_text("2/2 passed, with a partial run")
    page.get_by_role("link", name="Agents", exact=True).click()
    expect(page.get_by_role("link", name=re.compile("with a partial run"))).to_have_text("100% partial")
    page.go_back()
    link(page, "Desk").click()
    expect(page.locator("dl").first).to_contain_text("Partial run1 of 4 scenarios")
    button(page, "Run all of it").click()
    confirm(page, "Start run")
    expect(region(page, "Runs")).to_contain_text("after a partial run")
    expect(page.locator("dl").first).not_to_contain_text(re.compile("partial", re.I))
    button(page, "Show older").click()
    expect(region(page, "Runs").get_by_role("listitem")).to_have_count(6)

    button(page, "Archive").click()
    expect(page.get_by_text("Archived", exact=True)).to_be_visible()
    link(page.get_by_role("main"), "Evaluations").click()
    page.get_by_label("Show archived (1)").click()
    button(page, "Unarchive Desk").click()
    expect(page.get_by_text("Current", exact=True)).to_be_visible()


def test_a_review_is_undone_and_scenarios_are_removed_or_disabled(hosted, model, visit):
    http, suite = open_desk(hosted, model, trials=1)
    run_suite(http, suite, keys=["hello"])
    page = page_of(visit, http, suite, "?scenario=hello")
    expect(region(page, "What to fix")).to_contain_text("No faults, but the judge left 1 result unscored.")
    strong = page.get_by_role("article", name=STRONG, exact=True)
    button(strong, "Agree").click()
    expect(page.locator("dl").first).to_contain_text("People agree with the judge1/1")
    button(strong, "Undo").click()
    expect(page.locator("dl").first).not_to_contain_text("People agree")

    button(page, "Edit").click()
    confirm(page, "Remove from the suite")
    confirm(page, "Remove")
    expect(page.get_by_text("has left the suite since the run")).to_be_visible()
    button(page, "Edit scenarios").click()
    page.get_by_role("dialog").get_by_role("textbox").fill("Where is order 7? | key: where")
    page.get_by_label("Disable instead of deleting").check()
    confirm(page, "Save scenarios")
    expect(page.get_by_role("dialog")).to_have_count(0)
    kept = {each["key"]: each["enabled"] for each in read(http, f"{suite}/scenarios")["scenarios"]}
    assert kept == {"where": True, "lost": False, "returns": False}


def test_a_missing_tool_leads_to_its_server_and_on_to_the_agent(console, model, visit):
    connect(console, model)
    model.script = lambda _: Reply(ANSWER)
    suite = new_suite(console, new_agent(console, "Support"), "What changed? | tools: git_log")
    run_suite(console, suite)
    page = page_of(visit, console, suite)
    expect(region(page, "What to fix")).to_contain_text("served by Gitavailable, not enabled")
    link(page, "Enable Git for Support").click()
    expect(page.get_by_role("listitem", name="Git in the catalog")).to_be_in_viewport()
    check_both_widths(page)
    link(page, "turn it on for Support").click()
    expect(page.get_by_role("tab", name="Tools")).to_have_attribute("aria-selected", "true")
    link(page, "Back to run #1").click()
    expect(scenarios(page)).to_have_count(1)


def test_a_set_runs_its_production_only_scenarios_and_keeps_its_trials(console, model, visit):
    connect(console, model)
    model.script = lambda _: Reply(ANSWER)
    new_agent(console, "Support")
    (catalog,) = console.post("/api/scenario_catalogs", json={"document": CATALOG}).json()["catalogs"]
    page = page_of(visit, console, f"/catalogs/{catalog['id']}")
    dialog = page.get_by_role("dialog")
    page.get_by_role("button", name=re.compile("^smoke")).click()
    page.get_by_label("Run the production-only scenarios too").check()
    button(page, "Run smoke").click()
    dialog.get_by_label("Trials").fill("2")
    dialog.get_by_label("Keep for later runs").check()
    confirm(page, "Start run")
    expect(scenarios(page)).to_have_count(2)
    page.go_back()
    button(page, "Run smoke").click()
    expect(dialog).to_contain_text("1 scenario × 1 model × 2 trials")
