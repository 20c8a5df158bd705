"""Runs that drive a browser, and what they do when a person has had it."""

import json
import re
import threading
import time

import psutil
import pytest

from pilothouse import LocalOnly, Pilothouse
from tests.runs.test_run_docs import examples
from tests.support.agents import agent_named, answer, connect, new_agent, read_run, run, settled, start, trace_of
from tests.support.alerts import new_channel
from tests.support.hosting import asgi_client
from tests.support.model_server import Reply
from tests.support.processes import wait_for
from tests.support.receivers import Receiver
from tests.support.site import Site

slow = pytest.mark.slow
TOOLS = ["status", "click", "type", "press_key", "interrupt", "resume", "human_input"]
PASSWORD = "correct-horse-77"


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture(scope="module")
def module_console(tmp_path_factory):
    console = Pilothouse(
        auth=LocalOnly(), data_dir=tmp_path_factory.mktemp("browsing"), allow_private_hosts="127.0.0.1"
    )
    with asgi_client(console) as http:
        http.console = console
        yield http
    console.close()


@pytest.fixture
def http(module_console, model):
    connect(module_console, model)
    return module_console


def steps(*turns):
    """Each turn is a reply, or a function from what the model read last to one. After them it repeats what it read."""
    waiting = list(turns)

    def script(prompt):
        read = prompt.body["messages"][-1]["content"]
        if prompt.body["messages"][-1]["role"] == "tool":
            read = json.loads(read).get("text") or read
        turn = waiting.pop(0) if waiting else Reply(read)
        return turn(read) if callable(turn) else turn

    return script


def does(*calls, **options):
    return Reply(tool_calls=list(calls), **options)


def go(url):
    return "browser_navigate", {"url": url}


def on(tool, page, name, **arguments):
    return f"browser_{tool}", {"ref": re.search(rf'"{name}".*?\[ref=(\w+)\]', page)[1], **arguments}


def thinking():
    return Reply("Still thinking about it", pause=threading.Event())


def operator(http, started):
    """A function that sends a command with a new grant."""
    wait_for(lambda: read_run(http, started)["session_id"])
    grant = (
        http.post(f"/api/runs/{started['id']}/browser-access", json={"allowed_tools": TOOLS}).raise_for_status().json()
    )

    def command(tool, status=200, **arguments):
        headers = {"Authorization": f"Bearer {grant['token']}"}
        reply = http.post("/browser/control", json={"tool": tool, "arguments": arguments}, headers=headers)
        assert status in (reply.status_code, None), reply.text
        return reply.json().get("result") or reply.json()

    command.session_id = grant["session_id"]
    return command


def take_over(http, started):
    command = operator(http, started)
    command("interrupt")
    wait_for(lambda: read_run(http, started)["intervention"] == "paused")
    return command


def test_an_agent_fills_a_form_in_the_order_of_its_calls(http, model, site):
    model.script = steps(
        does(go("file:///etc/hostname"), go(site.url)),
        lambda page: does(
            on("type", page, "Customer name", text="Grace"),
            on("select_option", page, "Plan", values=["Team"]),
            ("browser_take_screenshot", {}),
            ("browser_click", {"ref": "e9999"}),
            on("click", page, "Save"),
        ),
        Reply("Done"),
    )
    done = run(http, new_agent(http, tools=["browser"]))
    refused, *_, stale, saved = map(json.loads, model.prompts[-1].tool_results)
    assert (done["status"], bool(done["session_id"])) == ("complete", True)
    assert "http" in refused["error"]
    assert "Customer name" in stale["text"]
    assert stale["error"]
    assert "Saved: Grace" in saved["text"]
    assert model.prompts[-1].body["messages"][-1]["content"][0]["image_url"]["url"].startswith("data:image/jpeg")
    wait_for(lambda: not http.console.evaluations.runs.browsers.own)


def test_an_interrupt_drops_the_thinking_and_the_wait_is_not_charged(http, model, site):
    model.script = steps(does(go(site.url)), thinking())
    started = start(http, new_agent(http, tools=["browser"]))
    wait_for(lambda: len(model.prompts) == 2)
    command = take_over(http, started)
    paused = read_run(http, started)
    assert (paused["status"], paused["logs"][-1]["status"]) == ("running", "done")
    command("type", selector="#customer-name", text="Corrected by the embedded operator")
    time.sleep(1.2)
    assert read_run(http, started) == paused
    command("resume", guidance="I fixed the name.")
    done = settled(http, started)
    assert "Their guidance: I fixed the name." in done["output"]
    assert "Corrected by the embedded operator" in done["output"]
    assert (done["intervention"], len(model.prompts)) == (None, 3)
    trace = trace_of(http, done)
    assert (trace["status"], trace["llm_calls"], trace["tool_errors"]) == ("ok", 2, 0)
    assert trace["waiting_ms"] > 1200


def test_actions_that_were_queued_at_an_interrupt_never_run(http, model, site):
    model.script = steps(
        does(go(site.url)),
        lambda page: does(("browser_wait_for", {"seconds": 30}), on("click", page, "Save"), go(f"{site.url}/checkout")),
    )
    started = start(http, new_agent(http, tools=["browser"]))
    wait_for(lambda: any(entry["label"] == "browser_wait_for" for entry in read_run(http, started)["logs"]))
    take_over(http, started)("resume")
    done = settled(http, started)
    assert all("was not done" in result for result in model.prompts[-1].tool_results[1:])
    assert "Saved" not in done["output"]
    assert "/checkout" not in [path for path, _ in site.requests]
    assert trace_of(http, done)["tool_errors"] == 0


def test_a_password_left_in_its_field_reaches_no_model_and_no_record(http, model, site):
    model.script = steps(
        does(go(f"{site.url}/sign-in"), ("request_handoff", {"instructions": "Sign in."}), go(site.url)),
        does(("browser_snapshot", {})),
    )
    paused = run(http, new_agent(http, tools=["browser"]))
    [request] = paused["input_requests"]
    assert (request["kind"], request["prompt"]) == ("checkpoint", "Sign in.")
    command = operator(http, paused)
    command("type", selector="#password", text=PASSWORD)
    command("click", selector="#show")
    answer(http, request, f"I typed {PASSWORD} there")
    done = settled(http, paused)
    _, handed, dropped = model.prompts[1].tool_results
    assert (json.loads(handed), "was not done" in dropped) == ({"response": "I typed [REDACTED] there"}, True)
    assert "Show password" in done["output"]
    paths = [f"runs/{done['id']}", f"traces/{done['trace_id']}", f"runs/{done['id']}/browser-access/audit"]
    kept = [http.get(f"/api/{path}").raise_for_status().text for path in paths]
    assert PASSWORD not in json.dumps([kept, [prompt.body for prompt in model.prompts]])


def test_a_checkpoint_is_told_to_a_channel(http, model):
    model.script = steps(does(("request_handoff", {"instructions": "Sign in."})))
    with Receiver() as receiver:
        channel = new_channel(http, receiver)
        paused = run(http, new_agent(http, "Shopper", tools=["browser"]))
        data = receiver.wait_for(1)[0].json["data"]
        http.delete(channel["path"])
    http.post(f"/api/runs/{paused['id']}/cancel")
    assert (data["kind"], data["title"], data["text"]) == ("checkpoint", "Shopper needs you in its browser", "Sign in.")
    assert data["url"].endswith(f"/runs/{paused['id']}")


def test_a_planned_checkpoint_holds_each_visit_and_a_decline_opens_nothing(http, model, site):
    checkout = go(f"{site.url}/checkout?step=1")
    model.script = steps(
        does(checkout),
        lambda page: does(on("click", page, "Pay")),
        lambda page: does(on("click", page, "Pay")),
        does(go(site.url), checkout),
    )
    exec(*examples("browser.md"), {"console": http.console})
    started = run(http, agent_named(http, "Buyer"))

    def waiting_request():
        [request] = settled(http, started)["input_requests"]
        assert request["prompt"] == "Check the basket before the agent pays."
        return request

    http.post(f"/api/input_requests/{waiting_request()['id']}/decline")
    answer(http, waiting_request(), "Go ahead")
    again = waiting_request()
    assert again["tool_name"] == "browser_navigate"
    arrived, held, paid = model.prompts[-1].tool_results
    assert ("was done" in arrived, "was not done" in held, "Paid" in paid) == (True, True, True)
    assert "Paid" not in json.dumps(model.prompts[2].body)
    http.post(f"/api/runs/{started['id']}/cancel")


def test_an_approval_does_not_resume_a_run_that_a_person_has_taken(http, model, site):
    model.script = steps(does(go(site.url)), lambda page: does(on("click", page, "Save")))
    paused = run(http, new_agent(http, tools=["browser"], approval_required_tools=["browser_click"]))
    command = take_over(http, paused)
    answer(http, paused["input_requests"][0])
    time.sleep(0.3)
    assert (read_run(http, paused)["intervention"], len(model.prompts)) == ("paused", 2)
    command("resume")
    assert "Saved" not in settled(http, paused)["output"]


def test_with_no_browser_the_run_and_the_console_say_how_to_get_one(host):
    http = host(browser_path="no-such-browser")
    failed = run(http, new_agent(http, tools=["browser"]))
    assert failed["error_code"] == "browser_unavailable"
    assert failed["error"] == http.get("/api/console").json()["browser_problem"]
    assert run(http, new_agent(http, "Plain"))["status"] == "complete"


@pytest.mark.slow
def test_an_unwatched_pause_frees_its_browser_for_another_run_and_opens_again(host, model, site, tmp_path):
    http = host(allow_private_hosts="127.0.0.1", browser_idle_timeout=1.5, max_browsers=1, data_dir=tmp_path)
    model.script = steps(
        does(go(f"{site.url}/sign-in"), ("request_handoff", {"instructions": "Sign in."})),
        Reply("Other"),
        does(go(f"{site.url}/account")),
    )
    agent = new_agent(http, tools=["browser"])
    paused = run(http, agent)
    first = operator(http, paused)
    first("type", selector="#email", text="grace-hopper")
    first("click", selector="#submit")
    other = run(http, agent)
    assert (other["output"], other["logs"][0]["label"]) == ("Other", "Waiting for a browser")
    assert first("status", 401)["code"] == "ACCESS_ENDED"
    assert not any(b"grace-hopper" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())

    wait_for(lambda: http.post(f"/api/runs/{paused['id']}/browser-access", json={}).is_success)
    second = operator(http, paused)
    state = second("status")
    assert (second.session_id != first.session_id, state["url"]) == (True, f"{site.url}/sign-in")
    assert read_run(http, paused)["status"] == "awaiting_input"
    second("human_input", checkpoint_id=state["human_action"]["checkpoint_id"], response="Signed in")
    assert "Signed in as grace-hopper" in settled(http, paused)["output"]
    assert "new browser session" in json.dumps(model.prompts[-1].body)


@slow
@pytest.mark.parametrize("victim", ["the browser", "the host", "the server", "nothing"])
def test_after_a_death_or_a_restart_a_paused_run_stays_paused_and_then_goes_on(serve, model, site, victim):
    server = serve(env={**model.environment, "PILOTHOUSE_ALLOW_PRIVATE_HOSTS": "127.0.0.1"})
    model.script = steps(does(go(f"{site.url}/checkout")), thinking())
    with server.client() as http:
        started = start(http, new_agent(http, tools=["browser"]))
        wait_for(lambda: len(model.prompts) == 2)
        before = take_over(http, started)
        time.sleep(1.5)  # For its address to be saved.
        [host] = psutil.Process(server.process.pid).children()
        family = [host, *host.children(recursive=True)]
        if victim == "the browser":
            next(each for each in family if "chrom" in each.name()).kill()
        elif victim == "the host":
            host.kill()
        else:
            server.kill() if victim == "the server" else server.stop()
            server.restart()
        wait_for(lambda: before("status", None).get("code") == "ACCESS_ENDED")
        if victim != "the browser":
            wait_for(lambda: not any(each.is_running() and each.status() != "zombie" for each in family))
        assert read_run(http, started)["intervention"] == "paused"
        operator(http, started)("resume")
        output = settled(http, started)["output"]
        assert ("new browser session" in output, "Card number" in output) == (True, True)


@slow
def test_a_browser_that_dies_under_the_agent_is_replaced_until_the_third_time(serve, model, site):
    server = serve(env={**model.environment, "PILOTHOUSE_ALLOW_PRIVATE_HOSTS": "127.0.0.1"})

    def kill_and_go(_):
        psutil.Process(server.process.pid).children()[-1].kill()
        return does(go(site.url))

    model.script = steps(does(go(site.url)), kill_and_go, does(go(site.url)), kill_and_go, kill_and_go)
    with server.client() as http:
        failed = run(http, new_agent(http, tools=["browser"]))
    assert "new browser session" in model.prompts[2].body["messages"][-1]["content"]
    assert "Customer name" in model.prompts[3].tool_results[-1]
    assert (failed["status"], failed["error_code"]) == ("failed", "browser_died")
