"""What a call needs to find, made just before it."""

from typing import Any

from benchmarks.everything.filling.traces import BUSIEST, conversation
from benchmarks.everything.serving import ASK
from benchmarks.everything.stage import REPOSITORY, Stage
from tests.support import members, publishing
from tests.support.agents import run
from tests.support.processes import client
from tests.support.replays import start_suite
from tests.support.spans import Trace
from tests.support.suites import result

TARGET = "/api/agents/{observed_agent}/target"


def traces(stage: Stage) -> list[Trace]:
    return [conversation(stage.writer, BUSIEST, 2) for _ in range(50)]


def question(stage: Stage) -> str:
    """The id of a request that waits for its answer."""
    started = stage.post(f"/api/agents/{stage.ids['agent']}/conversations")["conversation"]
    return run(stage.http, {"id": stage.ids["agent"]}, ASK, context_id=started["id"])["input_requests"][0]["id"]


def own_message(stage: Stage) -> dict[str, Any]:
    path = f"/api/interactions/{stage.ids['conversation']}/messages"
    return {"url": f"{path}/{stage.post(path, role='user', content='Hi')['message']['id']}"}


def signing_in(stage: Stage) -> dict[str, Any]:
    credentials = {"email": members.add_member(stage.console.platform, "member").email, "password": members.PASSWORD}
    return {"client": client(stage.url), "json": credentials}


def sign_in(stage: Stage) -> str:
    """The id of the admin's session in another browser."""
    with client(stage.url) as other:
        members.sign_in(other, stage.admin.member["email"], members.PASSWORD.upper())
    return next(each["id"] for each in stage.admin.get("/api/account").json()["sessions"] if not each["is_current"])


def invited(stage: Stage, **fields: str) -> dict[str, Any]:
    link = stage.admin.post("/api/invitations", json={"email": members.new_email()}).json()["url"]
    return {"client": client(stage.url), "json": {"token": link.partition("#")[2], **fields}}


def unpaused_channel(stage: Stage) -> dict[str, Any]:
    stage.http.patch(f"/api/alerts/channels/{stage.ids['channel']}", json={"paused": False}).raise_for_status()
    return {}


def report(stage: Stage) -> dict[str, Any]:
    results = [result(f"s{number}", answer=stage.writer.paragraph()) for number in range(3 * stage.store.scale)]
    models = {results[0]["label"]: {"provider": "openai", "model": results[0]["model"]}}
    envelope = {"version": 1, "run_id": stage.writer.key(), "source": "ci", "agent_name": "Reporter", "suite": "CI"}
    return envelope | {"report": {"models": models, "results": results}}


def scenarios_with_one_changed(stage: Stage) -> dict[str, Any]:
    stored = stage.http.get(f"/api/evaluations/{stage.ids['evaluation']}/scenarios").json()["scenarios"]
    listed = [{"key": each["key"], "prompt": each["prompt"]} for each in stored]
    return {"json": {"scenarios": [*listed[:-1], listed[-1] | {"prompt": "Changed"}]}}


def run_under_way(stage: Stage) -> dict[str, Any]:
    path = start_suite(stage.http, f"/api/evaluations/{stage.ids['evaluation']}", trials=20, concurrency=1)
    return {"url": f"{path}/cancel"}


def new_project(stage: Stage) -> str:
    return f"/api/projects/{stage.post('/api/projects', repository=REPOSITORY)['project']['id']}"


def changed_checkout(stage: Stage) -> dict[str, Any]:
    files = {f"notes/{number}.md": stage.writer.paragraph() for number in range(5)}
    publishing.change(stage.http, {"id": stage.ids["sandbox"]}, files)
    return {}


def publication(stage: Stage) -> dict[str, Any]:
    changed_checkout(stage)
    files = publishing.ticked(stage.http, {"id": stage.ids["sandbox"]})
    return {"title": "Add notes", "branch": "notes", "files": files}
