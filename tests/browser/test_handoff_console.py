"""A browsing run in the console's own pages."""

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import PHONE, check
from tests.browser.bench import address, cards, conversation
from tests.browser.handoff import Site, expect_state, picture, replace_name, report_of, start_browsing, take_over
from tests.browser.screens import button, region
from tests.support.agents import new_agent, read_run
from tests.support.processes import wait_for


@pytest.fixture
def site():
    with Site() as server:
        yield server


@pytest.fixture
def http(serve):
    with serve(env={"PILOTHOUSE_ALLOW_PRIVATE_HOSTS": "127.0.0.1"}).client() as client:
        yield client


def test_take_over_and_hand_back_in_the_workbench(http, model, site, visit):
    agent, run = start_browsing(http, model, site)
    page = visit(address(http, agent, f"?run={run['id']}"))
    view = region(page, "Live browser")
    take_over(view, "Take over")
    expect(conversation(page)).to_contain_text("Paused: a person has the browser")
    check(page)

    page.goto(f"/runs/{run['id']}")
    expect_state(view, "You have control")
    expect(page.locator("header").get_by_text("Paused", exact=True)).to_be_visible()
    assert len([url for url in page.requests if url.endswith("/browser-access")]) == 1
    replace_name(page, view, "Corrected / in the console")
    button(view, "Hand back").click()
    assert "Corrected / in the console" in report_of(http, run)
    expect(view).to_have_count(0)


@pytest.mark.slow
def test_a_checkpoint_is_planned_in_the_tools_tab_and_leads_from_the_lane_to_the_live_view(http, model, site, visit):
    agent = new_agent(http, "Planner", tools=["browser"])
    page = visit(f"{str(http.base_url).rstrip('/')}/agents/{agent['id']}?tab=tools")
    button(page, "Add checkpoint").click()
    page.get_by_label("Address pattern").fill("*/customer")
    page.get_by_label("What the person is asked").fill("Check the record.")
    check(page)
    page.get_by_role("button", name="Save").click()
    checkpoints = wait_for(lambda: http.get(f"/api/agents/{agent['id']}").json()["agent"]["checkpoints"])
    assert checkpoints == [{"url_pattern": "*/customer", "instructions": "Check the record."}]

    _, run = start_browsing(http, model, site, checkpoints=checkpoints)
    page.set_viewport_size(PHONE)
    page.goto("/interactions")
    expect(cards(page)).to_contain_text("Clerk needs you in its browser")
    cards(page).get_by_role("link", name="Open live view").click()
    view = region(page, "Live browser")
    expect_state(view, "Click the page to take control")
    picture(view).hover()
    assert not [url for url in page.requests if url.endswith("/browser/control")]
    check(page)
    cards(page).get_by_role("textbox").fill("It is right.")
    button(cards(page), "Send").click()
    assert "Customer record" in report_of(http, run)


@pytest.mark.slow
def test_the_live_view_renews_its_grant_and_keeps_control(http, model, site, visit):
    agent, run = start_browsing(http, model, site)
    page = visit(f"{str(http.base_url).rstrip('/')}/healthz", expecting=[404])
    page.clock.install()
    page.goto(address(http, agent, f"?run={run['id']}"))
    view = region(page, "Live browser")
    take_over(view, "Take over")
    with page.expect_response(lambda reply: reply.request.method == "DELETE" and reply.status == 204):
        page.clock.fast_forward("59:00")
    page.wait_for_timeout(1500)
    expect_state(view, "Paused")
    replace_name(page, view, "An hour later")
    button(view, "Hand back").click()
    assert "An hour later" in report_of(http, run)
    assert len([url for url in page.requests if url.endswith("/browser-access")]) == 2


@pytest.mark.slow
def test_the_live_view_follows_the_run_to_a_new_browser_session(serve, model, site, visit):
    server = serve(env={"PILOTHOUSE_ALLOW_PRIVATE_HOSTS": "127.0.0.1"})
    with server.client() as http:
        agent, run = start_browsing(http, model, site)
        page = visit(address(http, agent, f"?run={run['id']}"), expecting=["ERR_", "WebSocket", 401, 409])
        view = region(page, "Live browser")
        take_over(view, "Take over")
        first = read_run(http, run)["session_id"]
        server.stop()
        expect(picture(view)).to_have_count(0)
        server.launch().wait_until_ready()
        expect(view.get_by_role("status")).to_contain_text("Paused", timeout=40_000)
        assert read_run(http, run)["session_id"] != first
        button(view, "Hand back").click()
        assert "new browser session" in report_of(http, run)


@pytest.mark.slow
def test_with_no_browser_the_pages_say_how_to_get_one(serve, visit, tmp_path):
    with serve(env={"PILOTHOUSE_BROWSER_PATH": str(tmp_path / "missing")}).client() as http:
        agent = new_agent(http, tools=["browser"])
        page = visit(address(http, agent))
        expect(page.get_by_text("This agent cannot browse yet")).to_be_visible()
        page.goto(f"/agents/{agent['id']}?tab=tools")
        expect(page.get_by_role("list", name="Toolbox")).to_contain_text("PILOTHOUSE_BROWSER_PATH")
