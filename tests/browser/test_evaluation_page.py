import re

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import PHONE, check
from tests.browser.desk import MARKUP, STRONG, WEAK, open_desk
from tests.browser.screens import button, confirm, region
from tests.support.agents import run
from tests.support.suites import new_suite, publish, read, result, run_suite

LEGEND = "~ estimated from tokens × model rates"


def page_of(visit, http, suite, rest="", **options):
    return visit(f"{str(http.base_url).rstrip('/')}{suite.removeprefix('/api')}{rest}", **options)


def scenarios(page):
    return page.get_by_role("table", name="Matrix").locator("tbody tr:has(button)")


def row(page, key):
    return scenarios(page).filter(has=page.get_by_text(key, exact=True))


def instruct(http, suite):
    agent = read(http, suite)["evaluation"]["agent_id"]
    http.patch(f"/api/agents/{agent}", json={"agent": {"instructions": "Always look it up."}}).raise_for_status()


@pytest.mark.slow
def test_a_run_names_its_faults_and_a_person_can_overrule_its_judge(hosted, model, visit):
    http, suite = open_desk(hosted, model)
    run_suite(http, suite)
    page = page_of(visit, http, suite, permissions=["clipboard-read", "clipboard-write"])

    models = region(page, "Models").get_by_role("row")
    expect(models.nth(1)).to_contain_text(re.compile("judge.s pick.*6/8 · 75%.*tool error"))
    expect(models.nth(2)).to_contain_text(re.compile("1/8 · 13%.*1 flaky.*2 unscored"))
    expect(page.get_by_text(LEGEND)).to_have_count(1)
    expect(row(page, "lost")).to_contain_text(re.compile("find_order ✗.*expected tool not called.*no tools called"))
    expect(row(page, "returns")).to_contain_text("1/2 flaky")

    button(region(page, "What to fix").get_by_role("article", name="tool error"), "Copy fix prompt").click()
    expect(page.get_by_text("Copied.")).to_be_visible()
    assert "Where is order 404?" in page.evaluate("navigator.clipboard.readText()")

    page.get_by_role("button", name="Policy 2").click()
    expect(scenarios(page)).to_have_count(2)
    row(page, "returns").click()
    expect(region(page, "Scenario returns")).to_contain_text("within a month")
    page.keyboard.press("j")
    weak, strong = (region(page, "Scenario hello").get_by_role("article", name=n, exact=True) for n in (WEAK, STRONG))
    expect(weak).to_contain_text(MARKUP)
    expect(weak).to_contain_text("Hard to say.")

    button(strong, "Overrule").click()
    strong.get_by_label("Why?").fill("Too bland")
    button(strong, "Mark as failed").click()
    expect(models.nth(1)).to_contain_text("5/8")
    expect(page.locator("dl").first).to_contain_text("People agree with the judge0/1")


@pytest.mark.slow
def test_a_fix_shows_as_stale_then_as_a_delta_then_in_the_comparison(hosted, model, visit):
    http, suite = open_desk(hosted, model, trials=1, judge_kind="rules")
    run_suite(http, suite)
    page = page_of(visit, http, suite)
    region(page, "What to fix").get_by_role("link", name="instructions").first.click()
    expect(page.get_by_role("tab", name="Instructions")).to_have_attribute("aria-selected", "true")
    instruct(http, suite)
    page.go_back()
    expect(region(page, "What to fix")).to_be_in_viewport()
    expect(page.get_by_text("Run #1 is stale")).to_be_attached()

    model.script.may_greet.clear()
    button(page, "Run again").click()
    confirm(page, "Start run")
    expect(page.get_by_text("Run #2: 6 of 8 results")).to_be_visible()
    expect(row(page, "hello")).to_contain_text("waiting…")
    model.script.may_greet.set()
    expect(region(page, "Runs")).to_contain_text("no change vs #1")
    expect(row(page, "where")).not_to_contain_text("expected tool not called")
    region(page, "Runs").get_by_role("link", name=re.compile("^#1")).click()
    expect(row(page, "where")).to_contain_text("expected tool not called")

    page.get_by_role("link", name="Compare runs").click()
    expect(region(page, "Fixed")).to_contain_text("Where is order 1042?")
    expect(region(page, "Regressed")).to_contain_text("missing content")
    expect(page.get_by_text("chance could explain")).to_be_visible()
    check(page)
    page.set_viewport_size(PHONE)
    check(page)


@pytest.mark.slow
def test_scenarios_are_edited_disabled_and_run_alone_from_their_rows(hosted, model, visit):
    http, suite = open_desk(hosted, model, trials=1, judge_kind="rules")
    page = page_of(visit, http, suite, expecting=[404])
    expect(scenarios(page)).to_have_count(4)
    check(page)
    row(page, "lost").click()
    page.get_by_role("switch", name="Enabled").click()
    expect(row(page, "lost")).to_contain_text("disabled")
    page.keyboard.press("k")
    button(page, "Edit").click()
    page.get_by_label("Contains").fill("shipped\n\nlooked")
    confirm(page, "Save")
    expect(region(page, "Scenario where")).to_contain_text("shipped")
    assert read(http, f"{suite}/scenarios")["scenarios"][0]["expectations"]["contains"] == ["shipped", "looked"]

    button(page, "Run scenario").click()
    confirm(page, "Start run")
    expect(region(page, "Scenario where").get_by_role("link", name="Trace")).to_have_count(2)
    page.keyboard.press("Escape")
    expect(scenarios(page)).to_have_count(1)
    page.get_by_label("Show 3 not in this run").click()
    expect(row(page, "lost")).to_contain_text("not in this run")

    model.script.may_greet.clear()
    button(page, "Run").click()
    confirm(page, "Start run")
    expect(page.get_by_text("4 of 6 results").first).to_be_visible()
    button(page, "Cancel run").click()
    expect(page.get_by_text("Run #2 was cancelled")).to_be_visible()
    model.script.may_greet.set()

    button(page, "Delete evaluation").click()
    expect(page.get_by_role("dialog")).to_contain_text("4 scenarios and 2 runs")
    confirm(page, "Delete")
    expect(page).to_have_url(re.compile("/evaluations$"))
    assert http.get(suite).status_code == 404


@pytest.mark.slow
def test_the_pages_of_a_run_are_accessible_and_its_report_takes_the_theme(hosted, model, visit):
    http, suite = open_desk(hosted, model)
    run_suite(http, suite)
    page = page_of(visit, http, suite)
    for size in (page.viewport_size, PHONE):
        page.set_viewport_size(size)
        expect(scenarios(page)).to_have_count(4)
        check(page)
        row(page, "lost").get_by_role("button").click()
        expect(page.get_by_role("link", name="Trace", exact=True)).to_have_count(2)
        check(page)
        page.keyboard.press("Escape")

    page.evaluate("localStorage.setItem('pilothouse.theme', 'dark')")
    page.get_by_role("link", name="Run report").click()
    page.reload()
    frame = page.frame_locator("iframe")
    expect(frame.locator("body")).to_contain_text("Where is order 404?")
    expect(frame.locator("html")).to_have_css("color-scheme", "dark")
    button(page, "Download").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="JUnit").click()
    assert "<testsuite" in download.value.path().read_text()


@pytest.mark.slow
def test_a_sampling_run_shows_its_criteria_samples_and_fixes(hosted, model, visit):
    http, suite = open_desk(hosted, model)
    agent = read(http, suite)["evaluation"]["agent"]
    run(http, agent, "Say hello")
    sampling = new_suite(http, agent, None, "Recent", criteria=[{"type": "contains", "config": {"pattern": "bye"}}])
    run_suite(http, sampling)
    page = page_of(visit, http, sampling)
    expect(region(page, "Criteria")).to_contain_text("contains")
    expect(button(region(page, "What to fix"), "Copy fix prompt")).to_be_visible()
    check(page)
    scenarios(page).click()
    expect(page.get_by_text("Hello and welcome!")).to_be_visible()
    expect(button(page, "Re-run scenario")).to_have_count(0)


@pytest.mark.slow
def test_a_long_matrix_draws_only_what_is_in_view_and_keeps_its_filters_in_the_address(console, visit):
    failure = {"status": "failed", "fault": "missing_content"}
    results = [result(f"n_{n}", group=f"G{n % 2}", cost=0.5, **failure if n % 100 == 0 else {}) for n in range(1000)]
    suite, _ = publish(console, results)
    page = page_of(visit, console, suite, "?scenario=n_999")
    expect(row(page, "n_999")).to_be_in_viewport()
    assert scenarios(page).count() < 40
    expect(page.get_by_text(LEGEND)).to_have_count(0)

    page.keyboard.press("Escape")
    page.get_by_label("Failed only").click()
    expect(scenarios(page)).to_have_count(10)
    expect(page.get_by_role("row", name="G0")).to_contain_text("490/500 passed$250.0000")
    page.get_by_role("searchbox").fill("N_700")
    expect(scenarios(page)).to_have_count(1)
    page.reload()
    expect(scenarios(page)).to_have_count(1)
    page.keyboard.press("j")
    expect(region(page, "Scenario n_700")).to_contain_text("missing content")
