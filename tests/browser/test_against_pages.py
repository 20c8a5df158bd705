import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import PHONE, check
from tests.browser.bench import address, say
from tests.browser.screens import button
from tests.support.agents import agent_named, calling, new_agent
from tests.support.checkout import console_with_checkout
from tests.support.processes import wait_for
from tests.support.replays import finished, new_suite, start_suite
from tests.support.sandboxes import boot

pytestmark = pytest.mark.slow


@pytest.fixture
def world(tmp_path):
    with console_with_checkout(tmp_path) as world:
        yield world


def test_a_sandbox_is_chosen_for_a_run_and_named_wherever_the_run_shows(world, visit):
    http, world.model.script = world.http, calling(("look_up", {"order_id": 7}))
    sandbox, support = boot(http, world.repository), agent_named(http, "Support")
    name = f"shop@main · {sandbox['id'][:8]}"
    suite = new_suite(http, support, [{"key": "where", "prompt": "Where is 7?", "contains": ["branch"]}])
    finished(http, start_suite(http, suite, stubbed_tools=["refund"]))

    page = visit(str(http.base_url.join(suite.removeprefix("/api/"))))
    button(page, "Run").click()
    expect(button(page, "Start run")).to_be_disabled()
    page.get_by_label("Run against sandbox").select_option(label=name)
    expect(page.get_by_role("listitem", name="refund")).to_contain_text("Runs in the sandbox")
    expect(page.get_by_text("The checkout has its own agent")).to_be_visible()
    check(page)
    button(page, "Start run").click()
    expect(page.get_by_text(f"Run #2 ran against {name}")).to_be_visible()
    expect(page.get_by_role("link", name=f"against {name}")).to_contain_text("1/1")
    check(page)
    page.goto(f"{suite.removeprefix('/api')}/report?run={http.get(suite).json()['evaluation']['latest_run']['id']}")
    expect(page.frame_locator("iframe").get_by_text(f"against {name}")).to_be_visible()
    page.goto("/evaluations")
    expect(page.get_by_role("link", name=f"against {name}")).to_be_visible()

    page.goto(address(http, support))
    page.get_by_label("Run against sandbox").select_option(label=name)
    say(page, "Where is 7?")
    expect(page.get_by_text('"side":"branch"').last).to_be_visible()
    expect(page.get_by_role("link", name=name)).to_be_visible()
    page.set_viewport_size(PHONE)
    check(page)
    page.goto(f"/agents/{support['id']}?tab=runs")
    expect(page.get_by_text(f"against {name}")).to_be_visible()

    configured = new_agent(http, "Configured")
    page.goto(f"/agents/{configured['id']}?tab=tools")
    page.get_by_role("checkbox", name=f"Sandbox {name}").check()
    expect(page.get_by_role("list", name=f"Tools of Sandbox {name}")).to_contain_text("look_up")
    button(page, "Save changes").click()
    saved = wait_for(lambda: http.get(f"/api/agents/{configured['id']}").json()["agent"]["mcp_servers"])
    assert saved == [sandbox["runtime_server_key"]]
    page.goto("/mcp-services")
    expect(page.get_by_role("link", name=name)).to_be_visible()
