"""A backup under load restores all that was acknowledged before it began, and nothing in it is done again."""

import base64
import secrets
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pilothouse.access.grants import SCOPES
from tests.support.agents import agent_named, answer, read_run, run, start
from tests.support.model_server import ModelServer, Reply
from tests.support.processes import wait_for
from tests.support.replays import last_words, new_suite
from tests.support.spans import listed, read, send, simple
from tests.support.tenants import SECRET_KEY

pytestmark = pytest.mark.slow

APP = ("--app", "tests.runs.shop_app:console")


class Traffic:
    def __init__(self, http):
        self.http, self.agent = http, agent_named(http, "Configured")
        self.pictures, self.runs, self.enough = {}, {}, threading.Event()

    def send_traces(self):
        while not self.enough.wait(0.1):
            picture = b"\x89PNG" + secrets.token_bytes(9000)
            send(self.http, trace := simple(f"data:image/png;base64,{base64.b64encode(picture).decode()}", "zebra"))
            self.pictures[trace.id] = picture

    def run_agents(self):
        while not self.enough.wait(0.1):
            ended = run(self.http, self.agent, "notify")
            self.runs[ended["id"]] = ended


def picture_of(http, trace_id):
    reply = http.get(f"/api/traces/{trace_id}")
    url = reply.is_success and reply.json()["trace"]["messages"][0]["parts"][0]["url"]
    return url and http.get(url).content


def test_a_backup_under_load(serve, model, tmp_path, database_url, postgres_url, report, request):
    never = threading.Event()
    request.addfinalizer(never.set)

    def script(prompt):
        if prompt.tool_results or (asked := last_words(prompt)) == "hold":
            return Reply("It is done", pause=None if prompt.tool_results else never)
        return Reply(tool_calls=[(asked, {})])

    model.script = script
    for name in ("first", "second"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "effects").touch()
    env = {**model.environment, "NOTES": tmp_path / "first", "PILOTHOUSE_SECRET_KEY": SECRET_KEY}
    server = serve(*APP, env=env | {"PILOTHOUSE_DATABASE_URL": database_url or ""})
    key = server.run("keys", "create", "--name", "all", "--scopes", ",".join(SCOPES)).stdout.strip()
    with server.client(key) as http, ThreadPoolExecutor() as threads:
        traffic = Traffic(http)
        unfinished = [run(http, traffic.agent, "refund"), start(http, traffic.agent, "hold")]
        suite = new_suite(http, traffic.agent, [{"key": "a", "prompt": "hold"}], live_tools=["notify", "refund"])
        evaluation = f"{suite}/runs/{http.post(f'{suite}/run', json={}).raise_for_status().json()['run']['id']}"
        senders = [threads.submit(traffic.send_traces), threads.submit(traffic.run_agents)]
        try:
            wait_for(lambda: len(traffic.pictures) >= 10 and len(traffic.runs) >= 5, 120)
            pictures, runs = traffic.pictures.copy(), traffic.runs.copy()
            backup = server.run("backup", tmp_path / "backup")
        finally:
            traffic.enough.set()
        assert [sender.result() for sender in senders] == [None, None]
    server.kill()
    assert backup.returncode == 0, backup.stderr

    env |= {"PILOTHOUSE_DATA_DIR": tmp_path / "data", "PILOTHOUSE_DATABASE_URL": postgres_url() if database_url else ""}
    with ModelServer(script) as unasked:
        copy = serve(*APP, env=env | unasked.environment | {"NOTES": tmp_path / "second"}, wait=False)
        copy.kill()
        restored = copy.run("restore", tmp_path / "backup")
        assert "unknown outcome" in restored.stdout, restored.stderr
        with copy.launch().wait_until_ready().client(key) as http:
            found = listed(http, q="zebra", per_page=500)
            lost = [id for id, picture in pictures.items() if picture_of(http, id) != picture or id not in found]
            lost += [
                id for id, ended in runs.items() if read_run(http, ended) != ended or not read(http, ended["trace_id"])
            ]
            # The dispatcher writes these traces in the round in which it would have resumed the runs.
            for each in unfinished:
                wait_for(lambda each=each: http.get(f"/api/traces/{each['trace_id']}").is_success)
            ended = [*(read_run(http, each) for each in unfinished), http.get(evaluation).json()["run"]]
            assert {(each["status"], each["error_code"]) for each in ended} == {("failed", "unknown_outcome")}
            assert answer(http, unfinished[0]["input_requests"][0]).status_code == 409
            assert {each["status"] for each in http.get("/api/runs").json()["runs"]} == {"complete", "failed"}
            repeated = [*(tmp_path / "second/effects").read_text().split(), *map(last_words, unasked.prompts)]
            assert run(http, traffic.agent, "look")["output"] == "It is done"
    name = f"a backup under load, on {'PostgreSQL' if database_url else 'SQLite'}"
    report({"name": name, "acknowledged": len(pictures) + len(runs), "lost": lost, "repeated": repeated, "unclear": []})
