import json
import re

import pytest
from playwright.sync_api import expect

from pilothouse import LocalOnly, ToolContext
from tests.browser.accessibility import PHONE, check
from tests.browser.bench import address, cards, conversation, ended, say
from tests.browser.screens import button, region
from tests.support.agents import connect, new_agent, run
from tests.support.hosting import asgi_client
from tests.support.model_server import Reply, in_turn

APPROVAL = Reply(tool_calls=[("request_approval", {"action": "Close the account"})])


@pytest.fixture
def http(hosted, model):
    client = hosted(auth=LocalOnly())
    connect(client, model)
    return client


def test_each_kind_is_answered_inline_and_the_run_goes_on_in_place(new_console, model, visit):
    console = new_console(auth=LocalOnly())
    received = []

    @console.tool
    def sign_in(ctx: ToolContext) -> str:
        """Signs in."""
        received.append(ctx.ask_secret("The password?"))
        return "signed in"

    calls = [
        ("ask_user", {"question": "Your name?"}),
        ("ask_user", {"question": "Which size?", "options": ["Small", "Large"]}),
        ("calculate", {"expression": "40 + 2"}),
        ("sign_in", {}),
    ]
    model.script = in_turn(Reply(tool_calls=calls), Reply("All done."))
    with asgi_client(console) as http:
        connect(http, model)
        agent = new_agent(http, tools=["ask", "code", "sign_in"], approval_required_tools=["calculate"])
        page = visit(address(http, agent), expecting=[503])
        say(page, "Order one")
        expect(cards(page)).to_have_count(4)
        expect(cards(page)).to_contain_text(["Your name?", "Which size?", "calculate", "The password?"])
        waiting = page.get_by_role("navigation", name="Main").get_by_role("link", name="Interactions")
        expect(waiting).to_contain_text("4")
        check(page)

        secret = page.get_by_label("The password?")
        for name, value in {"type": "password", "autocomplete": "off", "data-aa-secret": ""}.items():
            expect(secret).to_have_attribute(name, value)
        page.route("**/answer", lambda route: route.fulfill(status=503, json={"error": "Busy."}), times=1)
        secret.fill("open-sesame-7")
        secret.press("Enter")
        expect(page.get_by_role("alert")).to_have_text("Busy.")
        expect(secret).to_have_value("")
        secret.fill("open-sesame-7")
        secret.press("Enter")
        page.get_by_label("Your name?").fill("Ada")
        page.get_by_label("Your name?").press("Enter")
        button(page, "Large").click()
        expect(cards(page)).to_have_text([re.compile(r"40 \+ 2.*Toolcalculate.*Acts for.*Expires")])
        expect(waiting).to_contain_text("1")
        button(page, "Decline").click()
        ended(page, 1)
        expect(conversation(page)).to_contain_text("All done.")
        expect(waiting).to_have_text("Interactions")

        name, size, declined, _ = (json.loads(text) if "{" in text else text for text in model.prompts[-1].tool_results)
        assert (name, size, list(declined)) == ({"answer": "Ada"}, {"answer": "Large"}, ["error"])
        assert received == ["open-sesame-7"]
        assert "open-sesame" not in page.content()
        assert http.get("/api/runs").json()["meta"]["total"] == 1
        page.close()


def test_a_phone_shows_what_waits_and_a_late_answer_is_told_what_happened(http, model, visit):
    model.script = in_turn(APPROVAL, Reply("Left open."))
    agent = new_agent(http, tools=["ask"])
    paused = run(http, agent)
    page = visit(address(http, agent, f"?run={paused['id']}"), expecting=[409], viewport=PHONE, has_touch=True)
    expect(page.get_by_role("link", name="1 waiting for input")).to_be_visible()
    expect(button(page, "Approve")).to_be_in_viewport()
    check(page)

    def after_someone_else(route):
        http.post(f"/api/input_requests/{paused['input_requests'][0]['id']}/decline").raise_for_status()
        route.continue_()

    page.route("**/answer", after_someone_else)
    button(page, "Approve").tap()
    expect(page.get_by_text("This request was already declined.")).to_be_visible()
    expect(conversation(page)).to_contain_text("Left open.")


def test_a_run_s_page_and_its_trace_lead_to_each_other(http, model, visit):
    model.script = in_turn(APPROVAL)
    paused = run(http, new_agent(http, tools=["ask"], instructions="Be careful."), "Close it")
    page = visit(f"{http.base_url}/runs/{paused['id']}")
    expect(region(page, "Messages")).to_contain_text(re.compile("Be careful.*Close it.*Close the account"))
    expect(region(page, "Activity").get_by_role("listitem").last).to_contain_text(
        re.compile("request_approval.*waiting")
    )
    check(page)
    page.get_by_role("link", name="Trace", exact=True).click()
    expect(page.get_by_text("This run is waiting for a person.")).to_be_visible()
    conversation_path = f"/interactions/{paused['context_id']}"
    expect(page.get_by_role("link", name="Interaction", exact=True)).to_have_attribute("href", conversation_path)
    page.get_by_role("link", name="Run details").click()
    button(page, "Cancel run").click()
    expect(page.get_by_text("Cancelled", exact=True)).to_be_visible()
    expect(cards(page)).to_have_count(0)
    page.set_viewport_size(PHONE)
    check(page)
