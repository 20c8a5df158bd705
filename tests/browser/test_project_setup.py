import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import PHONE, check
from tests.browser.screens import button, confirm, region
from tests.support.agents import connect
from tests.support.projects import try_boot
from tests.support.setup import KEY, needy_project, secrets_of, turn_by_turn


@pytest.mark.slow
def test_variables_are_set_and_the_assistant_is_answered(operating, visit, model, tmp_path):
    http = operating()
    connect(http, model)
    project = needy_project(http, tmp_path / "shop")
    page = visit(f"{http.base_url}/api/operator?token={http.headers['Authorization'].removeprefix('Bearer ')}")
    page.goto(f"/projects/{project['id']}?tab=environment")
    expect(page.get_by_text("1 variable that the app requires is missing.")).to_be_visible()
    page.get_by_label("Value of PAYMENTS_KEY").fill("sk_live_made_up_0003")
    expect(page.get_by_text("is a live-mode key")).to_be_visible()
    button(page, "OPENAI_API_KEY").click()
    page.get_by_label("Use the organization's key").check()
    button(page, "Paste a .env").click()
    page.get_by_label("The text of a .env file").fill("export DEBUG=true\nPYTHONPATH=src\nMAIL_KEY='made-up mail key'")
    confirm(page, "Fill in")
    expect(page.get_by_text("PYTHONPATH changes how code is loaded")).to_be_visible()
    check(page)
    assert secrets_of(http, project) == {}
    button(page, "Save").click()
    expect(page.get_by_role("row", name="OPENAI_API_KEY")).to_contain_text("The organization's key")
    expect(page.get_by_role("row", name="DEBUG")).to_contain_text("true")
    button(page, "Replace MAIL_KEY").click()
    page.keyboard.type("tiny")
    expect(page.get_by_text("too short to be masked")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.get_by_label("Value of MAIL_KEY")).to_have_count(0)
    button(page, "Remove PAYMENTS_KEY").click()
    confirm(page, "Remove")
    expect(page.get_by_label("Value of PAYMENTS_KEY")).to_have_value("")

    ask = ("request_secret", {"name": "PAYMENTS_KEY", "prompt": "The checkout page charges cards with it."})
    looks = [("read_step_log", {"step": "setup"}), ("set_env", {"name": "SHOP_NAME", "value": "Tiny shop"})]
    model.script = turn_by_turn(looks, [ask], [("retry_boot", {})])
    page.get_by_role("tab", name="Boot").click()
    try_boot(http, project)
    expect(page.get_by_text("Waiting for you: 1")).to_be_visible(timeout=60_000)
    expect(region(page, "Setup assistant")).to_contain_text("Waiting for input")
    page.set_viewport_size(PHONE)
    field = page.get_by_label("The setup assistant asks for PAYMENTS_KEY")
    field.fill("sk_live_made_up_0004")
    page.keyboard.press("Enter")
    expect(page.get_by_text("PAYMENTS_KEY is a live-mode key")).to_be_visible()
    expect(button(page, "Send anyway")).to_be_visible()
    check(page)
    assert "PAYMENTS_KEY" not in secrets_of(http, project)
    field.fill(KEY)
    expect(button(page, "Send anyway")).to_have_count(0)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Ready", exact=True)).to_be_visible(timeout=60_000)
    page.get_by_role("tab", name="Environment").click()
    expect(page.get_by_role("row", name="SHOP_NAME")).to_contain_text("Tiny shop")
    check(page)
