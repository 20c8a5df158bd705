import json
import re
import threading

import pytest
from playwright.sync_api import expect

from pilothouse import LocalOnly
from tests.browser import runs as traces
from tests.browser.accessibility import PHONE, check
from tests.browser.bench import conversation, turns
from tests.browser.desk import open_desk
from tests.browser.screens import button
from tests.support.agents import connect
from tests.support.model_server import ModelServer, Reply, in_turn
from tests.support.suites import run_suite

pytestmark = pytest.mark.slow

HOSTILE = "It **skipped** the tool. <script>alert(1)</script> ![chart](https://example.invalid/leak.png)"


def address(http, path="/ask"):
    return str(http.base_url).rstrip("/") + path


def field(page):
    return page.get_by_role("textbox", name="Question")


def consent(page):
    return page.get_by_role("checkbox", name="Allow")


def link(scope, name):
    return scope.get_by_role("link", name=name)


def ask(page, question):
    field(page).fill(question)
    button(page, "Ask").click()


@pytest.fixture
def http(hosted, model):
    client = hosted(auth=LocalOnly())
    connect(client, model)
    return client


def test_a_failed_run_is_explained_with_cards_that_lead_to_the_evidence(hosted, model, visit):
    http, suite = open_desk(hosted, model, trials=1, judge_kind="rules")
    run_suite(http, suite)
    model.prompts.clear()
    reading = ("evaluation_runs_get", {"evaluation_id": suite.rpartition("/")[2], "failed_only": True})
    model.script = in_turn(Reply(tool_calls=[reading]), Reply(HOSTILE), Reply("Tell it to look."))
    page = visit(address(http, suite.removeprefix("/api")))
    link(page, "Ask why").click()
    expect(field(page)).to_have_value(re.compile("^Why did run #1 of “Desk” fail"))
    expect(page).to_have_url(address(http))
    button(page, "Ask").click()
    expect(consent(page)).to_be_focused()
    expect(consent(page)).to_have_accessible_name(re.compile(f"Allow OpenAI \\({model.url}\\).*prompts, outputs"))
    check(page)
    assert model.prompts == []

    consent(page).check()
    button(page, "Ask").click()
    answer = turns(page, "Assistant")
    expect(answer).to_contain_text("It skipped the tool. <script>alert(1)</script>")
    expect(answer.locator("img")).to_have_count(0)
    evidence = page.get_by_role("list", name="Evidence")
    expect(evidence.get_by_role("listitem").first).to_contain_text("no judge read the answers")
    expect(page.get_by_role("list", name="Limits of this answer")).to_contain_text("today’s code")
    check(page)
    link(evidence, "where").first.click()
    expect(page).to_have_url(re.compile("scenario=where"))
    link(page, "Ask Pilothouse").click()

    ask(page, "What now?")
    expect(answer.last).to_contain_text("Tell it to look.")
    assert "skipped" in json.dumps(model.prompts[-1].body)
    page.set_viewport_size(PHONE)
    check(page)
    page.reload()
    expect(page.get_by_role("list", name="Suggested questions")).to_be_visible()
    expect(consent(page)).not_to_be_checked()
    check(page)


def test_consent_is_asked_again_for_another_provider_or_host(hosted, model, visit):
    http = hosted(auth=LocalOnly())
    page = visit(address(http))
    expect(link(page, "Set up a provider")).to_have_attribute("href", "/settings/providers")
    check(page)
    connect(http, model)
    other = {"provider": "nearby", "base_url": f"{model.url}/v1"}
    http.post("/api/provider_keys", json=other).raise_for_status()
    provider = page.get_by_role("combobox", name="Provider")
    for name in ("nearby", "openai"):
        consent(page).check()
        provider.select_option(name)
        expect(consent(page)).not_to_be_checked()
    consent(page).check()
    with ModelServer() as elsewhere:
        connect(http, elsewhere)
        expect(consent(page)).not_to_be_checked()
    provider.select_option("anthropic")
    expect(link(page, "Set it up")).to_be_visible()
    field(page).fill("Why?")
    expect(button(page, "Ask")).to_be_disabled()


def test_a_question_that_gets_no_answer_goes_back_in_the_field(http, model, visit):
    held = threading.Event()
    model.script = lambda prompt: Reply("No such model", status=400)
    page = visit(address(http), expecting=[502])
    consent(page).check()
    ask(page, "Why?")
    expect(page.get_by_role("alert")).to_contain_text("No such model")
    expect(field(page)).to_have_value("Why?")

    model.script = lambda prompt: held.wait(30) and Reply("Too late.")
    button(page, "Ask").click()
    expect(turns(page, "User")).to_contain_text("Why?")
    field(page).fill("And how?")
    button(page, "Stop").click()
    expect(field(page)).to_have_value("Why?\n\nAnd how?")
    held.set()
    expect(conversation(page).get_by_role("article")).to_have_count(0)

    field(page).fill("x" * 8_002)
    expect(page.get_by_role("alert")).to_contain_text("Cut 2.")
    expect(button(page, "Ask")).to_be_disabled()


def test_a_draft_opens_in_the_builder_unsaved(http, model, visit):
    draft = {"name": "Adder", "instructions": "Add things up.", "tools": ["code"]}
    model.script = in_turn(Reply(tool_calls=[("agent_draft_propose", draft)]), Reply("Here is a draft."))
    page = visit(address(http))
    consent(page).check()
    page.get_by_role("button", name="Draft an agent").click()
    field(page).press("Control+Enter")
    expect(page.get_by_role("article", name="Draft: Adder")).to_contain_text("Not saved")
    check(page)
    button(page, "Review in the builder").click()
    expect(page.get_by_role("textbox", name="Instructions")).to_have_value("Add things up.")
    check(page)
    assert http.get("/api/agents").json()["agents"] == []
    button(page, "Create agent").click()
    expect(page.get_by_role("heading", name="Adder")).to_be_visible()
    [agent] = http.get("/api/agents").json()["agents"]
    assert (agent["name"], agent["tools"]) == ("Adder", ["code"])


@pytest.mark.parametrize("enabled", [True, False])
def test_its_ways_in_exist_only_where_it_is_on(hosted, model, visit, enabled):
    http = hosted(auth=LocalOnly(), assistant_enabled=enabled)
    connect(http, model)
    failed = traces.exchange("Where is it?", error="Timed out")
    traces.send(http, failed)
    page = visit(address(http, failed.path))
    expect(button(page, "Save as scenario")).to_be_visible()
    expect(link(page, re.compile("^Ask (why|Pilothouse)"))).to_have_count(2 * enabled)
    page.keyboard.press("Control+k")
    expect(page.get_by_role("option", name="Metrics")).to_be_visible()
    expect(page.get_by_role("option", name="Ask Pilothouse")).to_have_count(int(enabled))
    page.keyboard.press("Escape")
    if enabled:
        link(page, "Ask why").click()
        expect(field(page)).to_have_value(f"Why did trace {failed.trace_id} fail?")
    else:
        page.goto(address(http))
        expect(page.get_by_text("There is no such page")).to_be_visible()
    assert model.prompts == []
