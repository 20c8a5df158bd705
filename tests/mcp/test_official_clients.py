"""The whole loop through the official clients, which hold each reply to its tool's output schema."""

import json
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from fastapi import FastAPI

from pilothouse import LocalOnly
from tests.support.agents import connect, new_agent
from tests.support.facade import key_with
from tests.support.hosting import asgi_client
from tests.support.model_server import Reply
from tests.support.processes import clean_environment
from tests.support.replays import PRESENT

pytestmark = pytest.mark.slow

FOLDER = Path(__file__).with_name("clients")
CLIENTS = {
    "python": [sys.executable, FOLDER / "python_client.py"],
    "typescript": ["node", FOLDER / "typescript_client.mjs"],
}
# Those of the key that Settings makes.
SCOPES = ("evals:write", "traces:read", "agents:write")


@pytest.fixture(params=["standalone", "mounted"])
def http(request, serve, new_console):
    if request.param == "standalone":
        opened = serve().client()
    else:
        host = FastAPI()
        host.mount("/tools/pilothouse", new_console(auth=LocalOnly()))
        opened = asgi_client(host, "/tools/pilothouse")
    with opened as client:
        yield client


@contextmanager
def connected(command, key, home):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=clean_environment(home, {"KEY": key}), **pipes) as client:
        offered = json.loads(client.stdout.readline())

        def call(name, /, *, fails=False, **arguments):
            assert name in offered
            print(json.dumps({"name": name, "arguments": arguments}), file=client.stdin, flush=True)
            result = json.loads(client.stdout.readline())
            assert result["isError"] == fails, result
            return result["content"][0]["text"] if fails else result["structuredContent"]

        yield call
    assert client.returncode == 0


@pytest.mark.parametrize("language", CLIENTS)
def test_a_coding_agent_finds_a_fault_fixes_it_and_proves_it(http, model, language, tmp_path):
    connect(http, model)
    model.script = lambda prompt: Reply("Pay by card." if "We take cards" in str(prompt.body) else "I am not sure.")
    key = key_with(http, *SCOPES)["token"]
    for handshake in ("auto", "legacy"):
        agent = new_agent(http, handshake, instructions="Be brief.")["slug"]
        with connected([*CLIENTS[language], str(http.base_url.join("mcp")), handshake], key, tmp_path) as call:
            go_through_the_loop(call, agent)


def go_through_the_loop(call, agent):
    new = {"agent": agent, "name": "Desk", "criteria": PRESENT, "scenarios_text": "Hello | key: hello"}
    suite = {"evaluation_id": call("evaluations_create", **new)["evaluation"]["id"]}
    assert "already has" in call("evaluations_create", **new, fails=True)
    pay = {"key": "pay", "prompt": "How do I pay?", "contains": ["card"]}
    assert call("scenarios_merge", **suite, scenarios=[pay])["added"] == ["pay"]

    started = call("evaluations_run", **suite)["run"]
    run = call("evaluation_runs_get", **suite, failed_only=True, wait_seconds=50)["run"]
    [failure] = run["results"]
    assert (run["id"], run["status"], run["pass_rate"]) == (started["id"], "complete", 50)
    assert (failure["scenario_key"], failure["fault"]) == ("pay", run["fix_items"][0]["fault"])
    assert "I am not sure." in json.dumps(call("traces_get", trace_id=failure["trace_id"]))

    call("agents_update", agent=agent, instructions="Be brief. We take cards.")
    assert call("evaluations_list", agent=agent)["evaluations"][0]["standing"] == "stale"
    call("evaluations_run", **suite)
    comparison = call("evaluation_runs_compare", **suite, wait_seconds=50)
    assert [each["scenario_key"] for each in comparison["fixed"]] == ["pay"]
    assert (comparison["regressed"], comparison["still_passing"], comparison["base"]["id"]) == ([], 1, run["id"])
    assert [each["pass_rate"] for each in call("evaluations_get", **suite)["evaluation"]["runs"]] == [100, 50]

    assert call("scenarios_save_trace", **suite, trace_id=failure["trace_id"], key="saved")["replaced"] is False
