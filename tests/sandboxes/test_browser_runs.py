"""Runs and evaluations that are given a sandbox with a browser."""

import subprocess
import sys
import threading

import pytest

from tests.handoff.operators import TOOLS, Operator, refusal
from tests.support.agents import answer, calling, connect, new_agent, read_run, run, settled, start
from tests.support.model_server import Reply
from tests.support.processes import REPOSITORY, client, wait_for
from tests.support.recordings import stored
from tests.support.replays import finished, new_suite, start_suite
from tests.support.sandbox_browsers import BrowsingBackend, on, path_of, start_browser
from tests.support.sandboxes import boot, new_repository
from tests.support.site import Site

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def mcp_url():
    command = [sys.executable, REPOSITORY / "tests/support/mcp_server.py", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env={}) as server:
        yield f"http://127.0.0.1:{int(server.stdout.readline())}/mcp"
        server.kill()


@pytest.fixture
def given(operating, model, mcp_url, tmp_path):
    with Site() as app:
        http = operating(**on(BrowsingBackend(app.url, mcp_url)))
        connect(http, model)
        yield http, boot(http, new_repository(tmp_path / "app")), app


def offered(model):
    return {tool["function"]["name"] for tool in model.prompts[-1].body.get("tools", ())}


def test_only_a_run_given_the_sandbox_drives_its_browser_and_a_person_takes_over(given, model):
    (http, sandbox, _), thinking = given, threading.Event()
    agent, against = new_agent(http, mcp_servers=[f"browser:{sandbox['id']}"]), {"sandbox_id": sandbox["id"]}
    run(http, agent, **against)
    assert "browser_click" not in offered(model)
    browser = start_browser(http, sandbox, capabilities=["testing"])
    assert run(http, agent)["status"] == "complete"
    assert offered(model) == set()

    def script(prompt):
        if not prompt.tool_results:
            return Reply(tool_calls=[("browser_navigate", {"url": "/"})])
        if "handed it back" in (last := str(prompt.body["messages"][-1]["content"])):
            return Reply(last)
        thinking.set()
        return Reply("Thinking", pause=threading.Event())

    model.script = script
    grant = http.post(f"{path_of(sandbox)}-access", json={"allowed_tools": TOOLS}).json()
    with client("", grant["token"]) as gateway:
        person = Operator(grant, gateway)
        for name in ("Grace", "Edsger"):  # The second run finds the browser as the first and the person left it.
            person.do("reload")
            thinking.clear()
            driver = start(http, new_agent(http, name), **against)
            wait_for(thinking.is_set)
            assert offered(model) >= set(browser["tools"])
            assert person.do("status")["run_id"] == driver["id"]
            assert refusal(person.send("reload")) == (409, "NOT_PAUSED")
            assert http.post(f"/api/runs/{driver['id']}/browser-access").json()["session_id"] == grant["session_id"]
            person.take_over().do("type", selector="#customer-name", text=name)
            person.do("resume")
            assert name in settled(http, driver)["output"]
            assert person.do("status")["run_id"] is None
    http.delete(path_of(sandbox))
    actions = stored(http, f"/api/session_recordings/{browser['recording_id']}", kind="action")
    assert [each["data"]["name"] for each in actions] == ["browser_navigate"] * 2


def test_replays_and_a_second_run_get_copies_that_end_with_the_browser(given, model):
    http, sandbox, app = given
    app.pages["/count"] = "<script>document.write(`Visit ${localStorage.n = Number(localStorage.n ?? 0) + 1}`)</script>"
    start_browser(http, sandbox, start_url="/count")
    agent, against = new_agent(http), {"sandbox_id": sandbox["id"]}
    model.script = calling(("browser_press_key", {"key": "a"}))
    suite = new_suite(http, agent, [{"key": key, "prompt": "Look"} for key in "ab"])
    results = finished(http, start_suite(http, suite, **against))["results"]
    assert [result["status"] for result in results] == ["passed"] * 2
    assert ["Visit 1" in text for prompt in model.prompts for text in prompt.tool_results] == [True, True]
    replays = http.get("/api/sessions?source=evaluation").json()["sessions"]
    assert [each["has_recording"] for each in replays] == [True, True]

    model.script = calling(("request_handoff", {"instructions": "Sign in"}))
    waiting = [run(http, new_agent(http, name, tools=["browser"]), **against) for name in ("First", "Second")]
    assert len({read_run(http, each)["session_id"] for each in waiting}) == 2
    http.delete(path_of(sandbox))
    asked = len(model.prompts)
    for each in waiting:
        assert refusal(http.post(f"/api/runs/{each['id']}/browser-access")) == (409, "BROWSER_NOT_READY")
        answer(http, each["input_requests"][0], "Done")
        assert settled(http, each)["error_code"] == "browser_stopped"
    assert len(model.prompts) == asked
