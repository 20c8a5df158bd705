"""The recording of a run's browser."""

import gzip
import json
import sqlite3
from contextlib import closing

import pytest

from pilothouse.browser import recording
from tests.runs.test_browsing import PASSWORD, does, go, on, operator, site, steps, take_over, thinking  # noqa: F401
from tests.support.agents import answer, new_agent, run, settled, start
from tests.support.model_server import Reply
from tests.support.processes import wait_for

pytestmark = pytest.mark.slow
ECHOING = """<form action=/account><label>Password <input id=password name=password type=password
    oninput="echo.textContent = 'You typed ' + value; console.warn('Typed', btoa(value))"></label>
    <button id=submit>Continue</button></form><p id=echo></p>"""


def recorded(http, started, kind):
    reply = http.get(f"/api/session_recordings/{started['id']}/events", params={"kind": kind, "limit": 100})
    return [event["data"] for row in reply.raise_for_status().json()["events"] for event in row["events"]]


def recording_of(http, started):
    return http.get(f"/api/session_recordings/{started['id']}").raise_for_status().json()["recording"]


def changes_of_control(http, started):
    return [marker["type"] for marker in recorded(http, started, "marker") if "by" in marker]


def everything_in(folder):
    """Each file and each cell of each database, inflated where it is gzip."""
    found = [file.read_bytes() for file in folder.rglob("*") if file.is_file()]
    for file in folder.rglob("*"):
        if file.is_file() and file.read_bytes().startswith(b"SQLite format 3"):
            with closing(sqlite3.connect(file)) as database:
                for (table,) in database.execute(
                    "select name from sqlite_master where type = 'table' and rootpage"
                ).fetchall():
                    found += [cell for row in database.execute(f"select * from {table}") for cell in row]
    return b"\n".join(
        gzip.decompress(each) if each[:2] == b"\x1f\x8b" else each for each in found if type(each) is bytes
    )


def test_a_password_typed_in_a_take_over_is_nowhere(host, model, site, tmp_path):  # noqa: F811
    # Large enough for the snapshot to go to the blob store.
    site.pages["/echoing"] = ECHOING + "".join(f"<i title={hash(str(n))}></i>" for n in range(8000))
    model.script = steps(does(go(f"{site.url}/echoing")), thinking(), does(("browser_snapshot", {})), Reply("Done"))
    http = host(allow_private_hosts="127.0.0.1", data_dir=tmp_path)
    started = start(http, new_agent(http, tools=["browser"]))
    wait_for(lambda: len(model.prompts) == 2, 60)
    command = take_over(http, started)
    command("click", selector="#password")
    for key in PASSWORD:
        command("type", text=key)
    wait_for(lambda: "You typed [hidden]" in json.dumps(recorded(http, started, "rrweb")))
    command("click", selector="#submit")
    wait_for(lambda: "Not signed in" in json.dumps(recorded(http, started, "rrweb")))
    assert recording_of(http, started)["status"] == "recording"
    command("resume")
    assert settled(http, started)["status"] == "complete"

    assert recording_of(http, started)["status"] == "completed"
    assert changes_of_control(http, started) == ["control_taken", "control_returned"]
    assert any(PASSWORD in path for path, _ in site.requests)
    assert list(tmp_path.rglob("*.json.gz"))
    kept = everything_in(tmp_path)
    assert b"You typed" in kept
    assert PASSWORD[:9].encode() not in kept


def test_actions_are_recorded_without_what_they_typed_and_a_cancel_completes_it(host, model, site):  # noqa: F811
    model.script = steps(
        does(go(site.url)),
        lambda page: does(
            on("type", page, "Customer name", text="Grace Hopper"),
            ("browser_click", {"ref": "e9999"}),
            ("request_handoff", {"instructions": "Check it."}),
        ),
        does(("request_handoff", {"instructions": "Once more."})),
    )
    http = host(allow_private_hosts="127.0.0.1")
    paused = run(http, new_agent(http, tools=["browser"]))
    operator(http, paused)("click", selector="#save")
    answer(http, paused["input_requests"][0], "Checked")
    wait_for(lambda: len(model.prompts) == 3)
    http.post(f"/api/runs/{paused['id']}/cancel").raise_for_status()

    went, typed, missed = recorded(http, paused, "action")
    assert (went["name"], went["arguments"], went["duration_ms"] > 0) == ("browser_navigate", {"url": site.url}, True)
    assert (typed["arguments"]["text"], "Grace" in json.dumps(typed)) == ("[REDACTED]", False)
    assert "Customer name" in typed["result"]["text"]
    assert "e9999" in missed["error"]
    assert changes_of_control(http, paused) == ["control_taken", "control_returned"]
    assert recording_of(http, paused)["status"] == "completed"


@pytest.mark.parametrize("trouble", ["broken", "full", "no script", "off"])
def test_a_run_goes_on_whatever_becomes_of_its_recording(host, model, site, monkeypatch, tmp_path, trouble):  # noqa: F811
    settings = {"full": {"recording_limits": {"recording_events": 2}}, "off": {"capture_agent_browsers": False}}
    if trouble == "broken":
        monkeypatch.setattr(recording, "add_events", lambda *_, **__: 1 / 0)
    elif trouble == "no script":
        monkeypatch.setattr("pilothouse.browser.launcher.CAPTURE_SCRIPT", tmp_path / "missing.js")
    model.script = steps(does(go(site.url), ("browser_wait_for", {"seconds": 0.6}), go(f"{site.url}/checkout")))
    http = host(allow_private_hosts="127.0.0.1", **settings.get(trouble, {}))
    done = run(http, new_agent(http, tools=["browser"]))
    assert (done["status"], "Card number" in done["output"]) == ("complete", True)
    if trouble == "off":
        assert http.get(f"/api/session_recordings/{done['id']}").status_code == 404
    else:
        left = recording_of(http, done)
        assert (left["status"], left["dropped_event_count"] > 0) == ("completed", trouble == "full")
        assert "Card number" not in json.dumps(recorded(http, done, "rrweb"))
