"""The Code sessions tab, and the coding agents under Integrations."""

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import PHONE, check
from tests.browser.screens import button, confirm, region
from tests.support import code
from tests.support.sandboxes import boot, new_repository, stop_all

pytestmark = pytest.mark.slow

TOKEN = "made-up-operator-token-for-pages"


@pytest.fixture
def open_tab(serve, visit, tmp_path):
    cli, clients = code.StandIn(tmp_path / "cli"), []

    def start(auth):
        server = serve(env=cli.environment | {"PILOTHOUSE_OPERATOR_TOKEN": TOKEN, "PILOTHOUSE_CLAUDE_CODE_AUTH": auth})
        clients.append(http := server.client(TOKEN))
        http.server = server
        sandbox = boot(http, new_repository(tmp_path / "tiny"))
        url, headers = f"{server.url}/sandboxes/{sandbox['id']}?tab=code", {"Authorization": f"Bearer {TOKEN}"}
        return visit(url, expecting=[422], extra_http_headers=headers), cli

    yield start
    for http in clients:
        stop_all(http)
        http.close()


def test_a_key_is_connected_and_sessions_run(open_tab):
    page, cli = open_tab("api_key")
    page.get_by_label("Prompt").fill("Add <b>notes</b>")
    expect(button(page, "Run Claude Code")).to_be_disabled()
    key = page.get_by_label("Anthropic API key")
    key.fill(code.SUBSCRIPTION_TOKEN)
    key.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("subscription token")
    check(page)
    key.fill(code.KEYS["claude_code"])
    button(page, "Save key").click()
    expect(page.get_by_text("will run on the organization’s API key")).to_be_visible()
    page.get_by_label("Model").select_option("opus")
    cli.will(waits=True)
    page.get_by_label("Prompt").press("Control+Enter")

    session = page.get_by_role("article", name="Code session")
    expect(session).to_contain_text("I will read the README first.")
    expect(session).to_contain_text("Add <b>notes</b>")
    expect(session).to_contain_text("Claude Code · opus")
    check(page)
    cli.go_on()
    expect(region(page, "Changes")).to_contain_text("Notes.")
    expect(session.get_by_role("status")).to_contain_text("4 turns")
    expect(session.get_by_role("list", name="Transcript").locator("> li")).to_have_count(5)
    session.get_by_role("button", name="Read README.md").click()
    expect(session).to_contain_text("file_path")
    check(page)
    page.reload()
    expect(page.get_by_label("Model")).to_have_value("opus")

    page.get_by_label("Agent").select_option("Codex")
    page.get_by_label("OpenAI API key").fill(code.KEYS["codex"])
    button(page, "Save key").click()
    page.get_by_label("Model").select_option("Other…")
    page.get_by_label("Model id").fill("gpt-6-luna")
    page.get_by_label("Prompt").fill("Again")
    cli.will(waits=True)
    button(page, "Run Codex").click()
    expect(session).to_contain_text("cat README.md")
    button(session, "Cancel").click()
    expect(region(page, "Changes")).to_be_visible()
    expect(page.get_by_role("list", name="Sessions").get_by_role("listitem").first).to_contain_text("Cancelled")
    page.set_viewport_size(PHONE)
    check(page)

    page.goto("/settings/integrations")
    row = page.get_by_role("listitem", name="Codex")
    expect(row).to_contain_text("sk-p…4410")
    check(page)
    button(row, "Remove Codex’s key").click()
    confirm(page, "Remove key")
    expect(row).to_contain_text("Not connected")
    page.goto("/settings/providers")
    expect(page.get_by_role("listitem", name="OpenAI")).to_be_visible()
    expect(page.get_by_role("listitem", name="Claude Code")).to_have_count(0)


def test_signing_in_to_claude(open_tab):
    page, _ = open_tab("sandbox_login")
    for text, outcome in [("wrong#code", "did not accept"), (code.LOGIN_CODE, "your own Claude subscription")]:
        button(page, "Sign in with Claude").click()
        expect(page.get_by_role("link", name="Open Claude’s authorization page")).to_be_visible()
        check(page)
        page.get_by_label("One-time code").fill(text)
        page.get_by_label("One-time code").press("Enter")
        expect(page.get_by_text(outcome)).to_be_visible()
    page.goto("/settings/integrations")
    row = page.get_by_role("listitem", name="Claude Code")
    expect(row).to_contain_text("Signed in to Claude")
    check(page)
    button(row, "Disconnect").click()
    confirm(page, "Disconnect")
    expect(button(row, "Sign in with Claude")).to_be_visible()
