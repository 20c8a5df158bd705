"""The Providers page, and the playground with its model pickers."""

import threading

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import PHONE, check
from tests.browser.screens import button, confirm, region
from tests.support.agents import connect
from tests.support.model_server import ANSWER, Reply, in_turn
from tests.support.playground import compare

KEY = "sk-made-up-0123456789"
LOOK_UP = {"name": "look_up", "parameters": {"type": "object", "properties": {"order_id": {"type": "string"}}}}


@pytest.mark.slow
def test_a_host_is_tested_saved_and_removed(console, visit, model):
    model.key = KEY
    page = visit(f"{console.url}/settings/providers")
    expect(page.get_by_role("listitem", name="OpenAI")).to_contain_text("Not set up")
    button(page, "Add a host").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_label("Name").fill("my-vllm")
    dialog.get_by_label("Address").fill(f"{model.url}/v1")
    dialog.get_by_label("API key").fill("sk-made-up-and-wrong")
    button(dialog, "Test connection").click()
    expect(dialog).to_contain_text("refused the key")
    check(page, "[role=dialog]")
    dialog.get_by_label("API key").fill(KEY)
    button(dialog, "Save").click()

    row = page.get_by_role("listitem", name="my-vllm")
    expect(row).to_contain_text("sk-m…6789")
    button(row, "Edit my-vllm").click()
    button(dialog, "Save").click()
    expect(dialog).to_have_count(0)
    button(row, "Test my-vllm").click()
    expect(row).to_contain_text("3 models")
    assert KEY not in page.content()
    check(page)
    page.set_viewport_size(PHONE)
    check(page)

    button(row, "Remove my-vllm").click()
    confirm(page, "Remove")
    expect(row).to_have_count(0)


@pytest.mark.slow
def test_the_playground_starts_on_two_different_models(console, visit, model):
    connect(console, model)
    page = visit(f"{console.url}/playground")
    expect(button(region(page, "Model A"), "Model: gpt-5-mini")).to_be_visible()
    expect(button(region(page, "Model B"), "Model: stand-in-large")).to_be_visible()


@pytest.mark.slow
def test_a_traced_call_is_edited_and_run_on_two_models(console, visit, model):
    connect(console, model)
    [traced] = compare(console, "openai:gpt-4o-mini", instructions="Be brief.", tools=[LOOK_UP])
    page = visit(f"{console.url}/traces/{traced['trace_id']}?span={traced['span_id']}")
    page.get_by_role("link", name="Open in the playground").click()
    original, first, second = (region(page, name) for name in ("Original", "Model A", "Model B"))
    expect(original.get_by_role("article", name="Requested call look_up")).to_contain_text("1042")
    expect(page.get_by_label("Instructions")).to_have_value("Be brief.")

    second.get_by_label("Provider").select_option("anthropic")
    expect(second).to_contain_text("Anthropic has no key yet")
    second.get_by_label("Provider").select_option("openai")
    second.get_by_role("button", name="Model:").click()
    expect(page.get_by_role("option", name="stand-in-large")).to_be_visible()
    page.keyboard.type("my-tuned:v2")
    page.keyboard.press("Enter")
    page.get_by_label("Instructions").fill("Be kind.")
    button(original, "Add to the conversation").click()
    page.get_by_label("Result of look_up").fill("shipped")

    pause = threading.Event()
    model.script = in_turn(Reply(ANSWER, pause=pause))
    page.keyboard.press("Control+Enter")
    for column in (first, second):
        expect(column).to_contain_text("Order 1042 left")
        expect(column).not_to_contain_text("Friday")
    pause.set()
    for column in (first, second):
        expect(column).to_contain_text(ANSWER)
        expect(column).to_contain_text("100 → 10")
    expect(first).to_contain_text("~$0.000021")
    expect(second).to_contain_text("unpriced")
    assert {prompt.body["model"] for prompt in model.prompts[1:]} == {"gpt-4o-mini", "my-tuned:v2"}
    assert all(prompt.tool_results == ["shipped"] and "Be kind." in str(prompt.body) for prompt in model.prompts[1:])
    check(page)
    page.set_viewport_size(PHONE)
    check(page)

    pause.clear()
    button(page, "Run").click()
    expect(first).not_to_contain_text("Friday")
    button(page, "Stop").click()
    expect(first).to_contain_text("Stopped before the end")
    pause.set()

    page.get_by_role("tab", name="Tools").click()
    page.get_by_label("Parameters, as a JSON Schema").fill("{oops")
    button(page, "Run").click()
    expect(page.get_by_role("alert")).to_contain_text("The parameters of look_up must be JSON")
    check(page)


def test_a_member_saves_a_personal_key_and_nothing_else(hosted, visit):
    http = hosted(
        auth=lambda request: {"id": "bo"},
        provider_key_scope="personal_override",
        permission_checker=lambda actor, action, subject: False,
    )
    page = visit(f"{str(http.base_url).rstrip('/')}/settings/providers")
    expect(page.get_by_text("needs the permission manage_credentials")).to_be_visible()
    expect(button(page, "Set up OpenAI")).to_have_count(0)
    button(page, "Personal").click()
    button(page, "Set up OpenAI").click()
    page.get_by_label("API key", exact=True).fill(KEY)
    page.keyboard.press("Enter")
    expect(page.get_by_role("listitem", name="OpenAI")).to_contain_text("Your own key")
    expect(button(page, "Set up Ollama")).to_have_count(0)
