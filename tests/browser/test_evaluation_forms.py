"""The Evaluations page, the form that makes one, and the dialogs that run and change it."""

import os
import re

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import PHONE, check
from tests.browser.conftest import DESKTOP
from tests.browser.screens import button, confirm, region
from tests.support.agents import connect, new_agent, run
from tests.support.model_server import ANSWER, Reply
from tests.support.processes import REPOSITORY, wait_for
from tests.support.spans import send, simple

SHOP = '''
from pathlib import Path

from pilothouse import LocalOnly, Pilothouse

console = Pilothouse(auth=LocalOnly())


@console.tool()
def refund(order_id: str) -> str:
    """Refund an order in full."""
    Path(__file__).with_name("refunded").touch()
    return "refunded"
'''
PASTE = "# Orders\nRefund order 1042 | tools: refund\nWhen does it come? | contains: Monday\n"
JUDGED = "suite: Tone\njudge: {kind: llm}\ngroups:\n  - key: all\n    scenarios:\n      - {key: hello, prompt: Hello}\n"


def check_both_widths(page, scope="html"):
    for size in (PHONE, DESKTOP):
        page.set_viewport_size(size)
        check(page, scope)


def scenarios(page):
    return page.get_by_role("textbox", name="Scenarios")


def models(page):
    return page.get_by_role("combobox", name="Compare models")


def suggestions(page):
    return page.get_by_role("listbox").get_by_role("option").locator("span:first-child")


def card(page):
    return page.get_by_role("list", name="Evaluations").get_by_role("listitem")


def only_evaluation(console):
    (found,) = wait_for(lambda: console.get("/api/evaluations").json()["evaluations"])
    return found


@pytest.mark.slow
def test_a_pasted_suite_runs_on_two_models_goes_stale_and_is_archived(serve, model, visit, tmp_path):
    (tmp_path / "shop.py").write_text(SHOP)
    path = os.pathsep.join([str(tmp_path), str(REPOSITORY / "src")])
    server = serve("--app", "shop:console", env=model.environment | {"PYTHONPATH": path})
    with server.client() as console:
        agent = new_agent(console, "Support", model="gpt-5-mini", tools=["refund"])
        page = visit(f"{server.url}/evaluations", expecting=[422])
        page.get_by_role("link", name="Paste your first scenarios").click()
        page.get_by_label("Name", exact=True).fill("Orders")
        scenarios(page).fill("groups:\n  - key: a\n    scenarios: [\n")
        expect(page.get_by_role("button", name=re.compile("Go to line"))).to_be_visible()
        scenarios(page).fill(PASTE)
        expect(page.get_by_text("2 scenarios in 1 group")).to_be_visible()
        models(page).fill("gpt-5-mini, large")
        page.get_by_role("option", name="stand-in-large").click()
        expect(page.get_by_text("2 scenarios × 2 models")).to_be_visible()
        expect(button(page, "Save and run")).to_be_disabled()
        check_both_widths(page)
        button(page, "Stub it").click()
        button(page, "Save and run").click()
        expect(page.get_by_role("heading", level=1)).to_have_text("Orders")

        page.get_by_role("link", name="Evaluations").first.click()
        expect(card(page).get_by_text("1/2 · 50%")).to_have_count(2)
        expect(region(page, "Pooled figures")).to_contain_text("2/4 passed")
        assert not (tmp_path / "refunded").exists()
        console.patch(f"/api/agents/{agent['id']}", json={"agent": {"instructions": "Be brief."}})
        expect(region(page, "Pooled figures")).to_contain_text("1 stale left out")
        check_both_widths(page)

        button(page, "Run Orders").click()
        button(page, "Run it for real").click()
        confirm(page, "Start run")
        expect(card(page)).to_contain_text("no change vs #1")
        assert (tmp_path / "refunded").exists()
        assert only_evaluation(console)["live_tools"] == []

        page.get_by_role("link", name="Agents", exact=True).click()
        page.get_by_role("link", name="50% in the evaluations of Support").click()
        button(page, "Archive Orders").click()
        expect(card(page)).to_have_count(0)
        page.get_by_role("switch", name="Show archived").click()
        expect(card(page)).to_contain_text("Archived")


@pytest.mark.slow
def test_suggestions_follow_the_scenarios_and_chosen_models_are_renamed(console, model, visit):
    connect(console, model)
    console.post("/api/provider_keys", json={"provider": "ollama", "base_url": model.url}).raise_for_status()
    model.models = ["gpt-5-mini", "llama3.2", "qwen3:8b"]
    model.script = lambda prompt: Reply(ANSWER)
    agent = new_agent(console, model="gpt-5-mini")
    run(console, agent)
    # The form asks for an estimate as it is filled in, and one with a blank pattern is refused.
    page = visit(f"{console.url}/agents/{agent['id']}?tab=evaluations", expecting=[422])
    page.get_by_role("link", name="Paste your first scenarios").click()
    models(page).click()
    expect(suggestions(page)).to_have_text([re.compile("^gpt-5-mini")])

    page.locator("input[type=file]").set_input_files({"name": "a.yml", "mimeType": "", "buffer": JUDGED.encode()})
    expect(page.get_by_label("Name", exact=True)).to_have_value("Tone")
    expect(page.get_by_text("The judge runs on OpenAI.")).to_be_visible()
    models(page).fill("llama")
    expect(suggestions(page)).to_have_text(["llama3.2", "ollama/llama3.2", "ollama/gpt-5-mini"])
    check(page)
    page.get_by_role("option", name="ollama/llama3.2").click()
    models(page).fill("my-own")
    models(page).press("Enter")
    scenarios(page).fill("")
    expect(button(page, "Remove llama3.2")).to_be_visible()
    scenarios(page).fill(JUDGED)
    expect(button(page, "Remove ollama/llama3.2")).to_be_visible()

    button(page, "Rules").click()
    button(page, "Add a criterion").click()
    page.get_by_role("button", name="Does not contain").click()
    page.get_by_label("Does not contain: Pattern").fill("sorry")
    button(page, "Save without running").click()
    saved = only_evaluation(console)
    assert saved["compare_models"] == ["ollama/llama3.2", "my-own"]
    assert (saved["judge_kind"], saved["run_count"]) == ("rules", 0)
    assert saved["criteria"][-1] == {"type": "not_contains", "key": "not_contains", "config": {"pattern": "sorry"}}


@pytest.mark.slow
def test_with_no_scenarios_recorded_answers_are_sampled(console, model, visit):
    connect(console, model)
    run(console, new_agent(console))
    page = visit(f"{console.url}/evaluations/new")
    page.get_by_label("Name", exact=True).fill("Lately")
    expect(page.get_by_label("Sample size")).to_have_value("20")
    button(page, "Save and run").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Lately")
    page.get_by_role("link", name="Evaluations").first.click()
    expect(card(page)).to_contain_text("1/1 · 100%")
    assert len(model.prompts) == 1


@pytest.mark.slow
def test_an_agent_that_runs_elsewhere_is_sent_to_get_a_target(console, visit):
    send(console, simple(agent="Remote"))
    agent = wait_for(lambda: console.get("/api/agents").json()["agents"])[0]
    page = visit(f"{console.url}/evaluations/new")
    scenarios(page).fill(PASTE)
    link = page.get_by_role("link", name="Give it a target")
    expect(link).to_have_attribute("href", f"/agents/{agent['id']}?tab=target")
    expect(button(page, "Save and run")).to_be_disabled()


@pytest.mark.slow
def test_the_dialogs_keep_what_was_typed_and_say_what_will_go(console, visit):
    new = {"agent_id": new_agent(console)["id"], "name": "Orders", "scenarios_text": PASTE, "run": False}
    address = (
        f"/api/evaluations/{console.post('/api/evaluations', json={'evaluation': new}).json()['evaluation']['id']}"
    )
    page = visit(f"{console.url}/agents", expecting=[422])
    expect(page.get_by_role("heading", level=1)).to_have_text("Agents")
    page.keyboard.press("Control+k")
    page.get_by_role("option", name="Open Orders").click()

    button(page, "Edit scenarios").click()
    scenarios(page).fill('[\n"Hello",\n{"prompt": oops}\n]')
    button(page, "Go to line 3").click()
    page.keyboard.type('"Goodbye"')
    page.keyboard.press("Escape")
    button(page, "Edit scenarios").click()
    expect(scenarios(page)).to_have_value('[\n"Hello",\n"Goodbye"\n]')
    expect(page.get_by_role("dialog")).to_contain_text("orders_1, orders_2")
    check_both_widths(page, "[role=dialog]")
    confirm(page, "Save scenarios")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert [each["prompt"] for each in console.get(f"{address}/scenarios").json()["scenarios"]] == ["Hello", "Goodbye"]

    button(page, "Settings").click()
    page.get_by_label("Trials").fill("3")
    page.keyboard.press("Escape")
    console.patch(address, json={"evaluation": {"max_cost": 2}}).raise_for_status()
    button(page, "Settings").click()
    check_both_widths(page, "[role=dialog]")
    confirm(page, "Save settings")
    expect(page.get_by_role("dialog")).to_have_count(0)
    saved = only_evaluation(console)
    assert (saved["trials"], saved["max_cost"]) == (3, 2)
