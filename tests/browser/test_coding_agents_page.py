import json
import shlex
import tomllib

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import check
from tests.browser.screens import button
from tests.support.facade import list_tools


@pytest.mark.slow
def test_each_clients_configuration_has_a_key_that_serves_the_loop(console, visit):
    page = visit(f"{console.url}/settings/mcp")
    expect(page.get_by_role("tabpanel")).to_contain_text("YOUR_API_KEY")
    check(page)
    button(page, "Create a key and fill it in").click()
    expect(page.get_by_role("tabpanel")).to_contain_text("Bearer ph_")

    def snippet(client):
        page.get_by_role("tab", name=client).click()
        return page.get_by_role("tabpanel", name=client).locator("pre").first.text_content()

    *command, url, _, header = shlex.split(snippet("Claude Code"))
    headers = dict([header.split(": ")])
    assert (command, url) == (["claude", "mcp", "add", "--transport", "http", "pilothouse"], f"{console.url}/mcp")
    assert tomllib.loads(snippet("Codex")) == {"mcp_servers": {"pilothouse": {"url": url, "http_headers": headers}}}
    assert json.loads(snippet("Cursor")) == {"mcpServers": {"pilothouse": {"url": url, "headers": headers}}}
    [key] = console.get("/api/api_keys").json()["api_keys"]
    assert set(key["scopes"]) == {"evals:write", "traces:read", "agents:write"}
    with console.server.client(header.split()[-1]) as program:
        assert {"evaluations_run", "evaluation_runs_get", "traces_get", "agents_update"} <= list_tools(program).keys()

    page.set_viewport_size({"width": 390, "height": 844})
    page.reload()
    expect(page.get_by_role("tabpanel")).to_contain_text("YOUR_API_KEY")
    check(page)
