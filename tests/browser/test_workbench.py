import base64
import json
import re
import threading

import pytest
from playwright.sync_api import expect
from starlette.applications import Starlette
from starlette.routing import Mount

from pilothouse import LocalOnly
from tests.browser import runs as traces
from tests.browser.accessibility import PHONE, check
from tests.browser.bench import address, cards, composer, conversation, ended, history, say, turns
from tests.browser.screens import button, confirm, region
from tests.support.agents import connect, new_agent, run
from tests.support.hosting import asgi_client, wsgi_client
from tests.support.model_server import Reply, in_turn
from tests.support.processes import wait_for

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
HAND_OVER = """(field, [how, name, type, content]) => {
    const data = new DataTransfer();
    data.items.add(new File([Uint8Array.from(atob(content), (c) => c.charCodeAt(0))], name, {type}));
    const init = {bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data};
    field.dispatchEvent(how === "drop" ? new DragEvent(how, init) : new ClipboardEvent(how, init));
}"""


@pytest.fixture
def http(hosted, model):
    client = hosted(auth=LocalOnly())
    connect(client, model)
    return client


def test_a_reply_streams_in_beside_its_activity_and_the_conversation_is_pinned(http, model, visit):
    half_way = threading.Event()
    model.script = in_turn(
        Reply(tool_calls=[("calculate", {"expression": "6 * 7"})]),
        Reply(status=429, retry_after=0),
        Reply("First half of it, and then the very end.", pause=half_way),
        Reply("EMEA did."),
    )
    actions = [{"name": "summarize", "prompt": "In one line."}]
    agent = new_agent(http, instructions="Be exact.", tools=["code"], action_prompts=actions)
    page = visit(address(http, agent))
    expect(turns(page, "System")).to_contain_text("Be exact.")
    say(page, "What is __six__ times seven?")
    expect(turns(page, "User")).to_contain_text("What is __six__ times seven?")
    expect(turns(page, "Assistant").last).to_contain_text("First half")
    expect(conversation(page)).not_to_contain_text("very end")
    expect(conversation(page).get_by_role("status").first).to_contain_text("Trying again")
    expect(region(page, "Activity").get_by_role("listitem")).to_have_count(4)
    page.get_by_role("article", name="Tool call calculate").get_by_role("button").click()
    expect(page.get_by_role("article", name="Tool call calculate")).to_contain_text('"result": 42')
    check(page)
    half_way.set()
    ended(page, 1)
    expect(conversation(page).get_by_text("the very end")).to_have_count(1)
    expect(conversation(page)).to_contain_text(re.compile(r"220 tokens · ~\$0\.0\d+ · v1"))

    page.reload()
    page.get_by_label("Action", exact=True).select_option("summarize")
    expect(turns(page, "System")).to_contain_text("In one line.")
    page.get_by_role("button", name="Model: gpt-4o-mini").click()
    page.get_by_role("dialog").get_by_role("button", name="gpt-4o-mini").click()
    page.get_by_role("option", name="stand-in-large").click()
    confirm(page, "Use this model")
    say(page, "And which grew fastest?")
    ended(page, 2)
    sent = history(model)
    assert sent[:2] == [("system", "Be exact.\n\nIn one line."), ("user", "What is __six__ times seven?")]
    assert sent[-2:] == [("assistant", "First half of it, and then the very end."), ("user", "And which grew fastest?")]
    assert model.prompts[-1].body["model"] == "stand-in-large"

    page.get_by_role("link", name="New conversation").click()
    expect(turns(page, "User")).to_have_count(0)
    page.get_by_role("navigation", name="Conversations").get_by_role("link").click()
    expect(turns(page, "User")).to_have_count(2)


@pytest.mark.slow
def test_turns_are_seeded_edited_and_deleted_before_the_model_reads_them(http, model, visit):
    model.script = in_turn(Reply("Noted."))
    page = visit(address(http, new_agent(http)))
    for text in ("I am Ada", "Hello Ada", "Forget this"):
        button(page, "Add message").click()
        page.get_by_label("Text of the message").fill(text)
        confirm(page, "Add")
        expect(page.get_by_role("dialog")).to_be_hidden()
    assert model.prompts == []
    button(turns(page, "User").first, "Edit the message").click()
    page.get_by_label("Text of the message").fill("I am Grace")
    page.keyboard.press("Control+Enter")
    expect(page.get_by_label("Text of the message")).to_be_hidden()
    button(turns(page, "User").last, "Delete the message").click()
    confirm(page, "Delete")
    expect(turns(page, "User")).to_have_text([re.compile("I am Grace")])
    say(page, "Who am I?")
    ended(page, 1)
    assert history(model) == [("user", "I am Grace"), ("assistant", "Hello Ada"), ("user", "Who am I?")]

    button(turns(page, "Assistant").last, "Delete the message").click()
    confirm(page, "Delete")
    expect(conversation(page)).not_to_contain_text("Noted.")


def test_files_come_by_picker_drop_and_paste_and_a_choice_posts_the_next_message(http, model, visit):
    choices = [{"type": "choices", "prompt": "Which region?", "options": ["EMEA", "APAC"]}]
    model.script = in_turn(Reply(f"```ui\n{json.dumps(choices)}\n```"), Reply("APAC it is."))
    page = visit(address(http, new_agent(http)))
    note = {"mimeType": "text/plain", "buffer": b"x"}
    page.locator("input[type=file]").set_input_files([note | {"name": f"{n}.txt"} for n in range(11)])
    expect(page.get_by_role("alert")).to_have_text("10.txt was not attached: a message takes 10 files.")
    for n in range(1, 10):
        button(page, f"Remove {n}.txt").click()
    composer(page).evaluate(HAND_OVER, ["drop", "sales.csv", "text/csv", base64.b64encode(b"EMEA,124").decode()])
    composer(page).evaluate(HAND_OVER, ["paste", "shot.png", "image/png", PIXEL])
    say(page, "Look\nat these")
    ended(page, 1)
    sent = json.dumps(history(model))
    assert all(part in sent for part in ("Look\\nat these", "0.txt", "EMEA,124", f"data:image/png;base64,{PIXEL}"))
    expect(turns(page, "User").get_by_role("link")).to_have_count(3)
    expect(turns(page, "User").locator("img")).to_have_js_property("naturalWidth", 1)

    button(page, "APAC").click()
    ended(page, 2)
    assert history(model)[-1] == ("user", "APAC")
    page.set_viewport_size(PHONE)
    check(page)


def test_a_failure_links_to_its_remedy_and_a_run_can_be_cancelled(hosted, model, visit):
    http = hosted(auth=LocalOnly())
    page = visit(address(http, new_agent(http)))
    expect(page.get_by_role("link", name="Set it up")).to_be_visible()
    say(page, "Hello")
    expect(page.get_by_role("link", name="Add a provider key")).to_have_attribute("href", "/settings/providers")
    connect(http, model)
    expect(page.get_by_role("link", name="Set it up")).to_be_hidden()
    model.script = in_turn(Reply("One two three four", pause=(never := threading.Event())))
    button(page, "Send again").click()
    expect(turns(page, "Assistant")).to_contain_text("One")
    button(page, "Cancel run").click()
    expect(conversation(page).get_by_text("Cancelled")).to_be_visible()
    never.set()
    assert [row["status"] for row in http.get("/api/runs").json()["runs"]] == ["cancelled", "failed"]


@pytest.mark.slow
def test_a_link_to_an_old_run_reads_back_to_it(http, model, visit):
    model.script = in_turn(Reply("The old answer"))
    agent = new_agent(http)
    old = run(http, agent, "The old question")
    for number in range(220):
        http.post(f"/api/interactions/{old['context_id']}/messages", json={"role": "user", "content": f"No. {number}"})
    page = visit(address(http, agent, f"?conversation={old['context_id']}"))
    expect(conversation(page).get_by_text("No. 219")).to_be_in_viewport()
    earlier = button(page, "Show earlier messages (172)")
    earlier.click()
    expect(turns(page, "User")).to_have_count(100)
    expect(page.get_by_text("No. 170", exact=True)).to_be_in_viewport()
    page.goto(address(http, agent, f"?run={old['id']}"))
    # Five pages of history are read and drawn in turn, which takes long on a busy machine.
    expect(conversation(page).get_by_text("The old answer")).to_be_in_viewport(timeout=60_000)
    expect(conversation(page).get_by_text("No. 219")).to_have_count(0)
    button(page, "Go to the newest message").click()
    expect(conversation(page).get_by_text("No. 219")).to_be_in_viewport()


@pytest.mark.parametrize("server", ["wsgi", "mounted"])
def test_it_works_where_pages_poll_and_under_a_prefix(new_console, model, visit, server):
    console = new_console(auth=LocalOnly())
    host = Starlette(routes=[Mount("/ops/pilot", console)])
    model.script = in_turn(Reply(tool_calls=[("request_approval", {"action": "Send it"})]), Reply("Sent."))
    with wsgi_client(console.wsgi) if server == "wsgi" else asgi_client(host, "/ops/pilot") as http:
        connect(http, model)
        page = visit(address(http, new_agent(http, tools=["ask"])))
        composer(page).evaluate(HAND_OVER, ["paste", "shot.png", "image/png", PIXEL])
        say(page, "Send this")
        button(cards(page), "Approve").click()
        expect(turns(page, "Assistant").last).to_contain_text("Sent.")
        expect(turns(page, "User").locator("img")).to_have_js_property("naturalWidth", 1)
        assert [url for url in page.requests if not url.startswith((str(http.base_url), "data:", "blob:"))] == []
        page.close()


def test_it_says_why_an_agent_cannot_run(hosted, visit):
    denied = set()
    http = hosted(
        auth=LocalOnly(), execution_enabled=False, permission_checker=lambda actor, action, _: action not in denied
    )
    page = visit(address(http, new_agent(http)))
    expect(page.get_by_text("Running agents is turned off")).to_be_visible()
    denied.add("run_agents")
    page.reload()
    expect(page.get_by_text("You may read conversations, but not run agents")).to_be_visible()
    expect(button(page, "Add message")).to_have_count(0)

    traces.send(http, traces.exchange("Seen elsewhere"))
    (observed,) = wait_for(lambda: http.get("/api/agents?status=observed").json()["agents"])
    page.goto(address(http, observed))
    button(page, "Make a runnable copy").click()
    expect(page.get_by_role("link", name="Support (Copy)")).to_be_visible()
