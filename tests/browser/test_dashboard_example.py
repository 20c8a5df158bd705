"""examples/dashboard.py on `pilothouse demo`, as its instructions say."""

import pytest
from playwright.sync_api import expect

from tests.browser.handoff import expect_state, on_screen
from tests.browser.screens import button
from tests.hosts.host_app import EXAMPLES, PASSWORD, HostApp
from tests.support.processes import clean_environment, wait_for


@pytest.mark.slow
def test_an_operator_signs_in_through_a_popup_and_the_agent_orders(serve, visit, tmp_path, request):
    demo, dashboard = serve(command="demo"), HostApp(tmp_path, clean_environment(tmp_path / "home"), "/openapi.json")
    origin = f"http://localhost:{dashboard.port}"
    dashboard.env |= {"STAFF_PASSWORD": PASSWORD, "CONSOLE_URL": demo.url, "DASHBOARD_ORIGIN": origin}
    dashboard.serve("uvicorn", "--app-dir", str(EXAMPLES), "dashboard:app")
    request.addfinalizer(dashboard.stop)
    page = visit(origin, also=[demo.url], expecting=[404], http_credentials={"username": "staff", "password": PASSWORD})
    button(page, "Start").click()
    viewer = page.frame_locator("iframe")

    def respond(text):
        viewer.get_by_label("Your response").fill(text)
        button(viewer, "Send response").click()

    expect_state(viewer, "Waiting for a person")
    page.mouse.click(*on_screen(viewer, 400, 300))
    expect(button(viewer, "Sign in · Demo supplier")).to_be_visible()
    page.mouse.click(*on_screen(viewer, 600, 332))
    page.keyboard.type("clerk")
    page.keyboard.press("Tab")
    page.keyboard.type("made-up-password")
    page.keyboard.press("Enter")
    expect(viewer.get_by_text("/sign-in")).to_have_count(0)
    respond("Signed in")
    expect(viewer.get_by_text("Check the order on this page")).to_be_visible(timeout=30_000)
    respond("Looks right")
    with demo.client() as http:
        wait_for(lambda: http.get(f"/api/runs/{page.url.rpartition('/')[2]}").json()["run"]["status"] == "complete")
    page.get_by_role("link", name="Show the result").click()
    expect(page.get_by_text("is placed for 12 × Canister stove")).to_be_visible()
