"""Whenever its process dies, a run goes on, and nothing that has an effect happens twice."""

import threading

import pytest

from tests.support.agents import agent_named, answer, calling, read_run, run, settled, start, trace_of
from tests.support.model_server import Reply
from tests.support.processes import wait_for
from tests.support.tenants import SECRET_KEY

slow = pytest.mark.slow


@pytest.fixture
def shop(request, serve, model, tmp_path):
    def open_shop(database):
        env = {**model.environment, "NOTES": tmp_path, "PILOTHOUSE_SECRET_KEY": SECRET_KEY}
        if database == "postgres":
            env["PILOTHOUSE_DATABASE_URL"] = request.getfixturevalue("postgres_url")()
        server = serve("--app", "tests.runs.shop_app:console", env=env)
        key = server.run(
            "keys", "create", "--name", "all", "--scopes", "runs:read,traces:read,workflows:run,approvals:write"
        )
        http = server.client(key.stdout.strip())
        request.addfinalizer(http.close)
        return server, http

    (tmp_path / "effects").touch()
    return open_shop


def effects(folder):
    return sorted((folder / "effects").read_text().split())


def crash(server):
    server.kill()
    server.restart()


@pytest.mark.parametrize(
    ("database", "name"),
    [
        ("sqlite", "Configured"),
        pytest.param("postgres", "Configured", marks=slow),
        pytest.param("sqlite", "Pydantic", marks=slow),
    ],
)
def test_killed_while_waiting_and_while_resuming(shop, model, tmp_path, database, name):
    pause = threading.Event()
    model.script = lambda prompt: (
        Reply(" | ".join(prompt.tool_results), pause=pause)
        if prompt.tool_results
        else Reply(tool_calls=[("notify", {}), ("refund", {})])
    )
    server, http = shop(database)
    paused = run(http, agent_named(http, name))
    crash(server)
    assert read_run(http, paused) == paused
    answer(http, paused["input_requests"][0])
    wait_for(lambda: len(model.prompts) == 2)
    server.kill()
    pause.set()
    server.restart()
    assert settled(http, paused)["output"] == "did notify | did refund"
    assert (effects(tmp_path), len(model.prompts)) == (["notify", "refund"], 3)
    [trace] = http.get("/api/traces").json()["traces"]
    assert (trace["status"], trace["llm_calls"], trace["tool_call_count"]) == ("ok", 2, 2)
    roles = [message["role"] for message in http.get(f"/api/runs/{paused['id']}").json()["messages"]]
    assert roles == ["user", "assistant", "tool", "tool", "assistant"]


@slow
@pytest.mark.parametrize("database", ["sqlite", "postgres"])
def test_killed_during_calls(shop, model, tmp_path, database):
    model.script = lambda prompt: (
        Reply("Done") if prompt.tool_results else Reply(tool_calls=[("look", {}), ("notify", {})])
    )
    holds = [tmp_path / "hold-look", tmp_path / "hold-notify"]
    for hold in holds:
        hold.touch()
    server, http = shop(database)
    started = start(http, agent_named(http, "Configured"))
    wait_for(lambda: effects(tmp_path) == ["look", "notify"])
    server.kill()
    for hold in holds:
        hold.unlink()
    server.restart()
    assert settled(http, started)["output"] == "Done"
    assert (effects(tmp_path), len(model.prompts)) == (["look", "look", "notify"], 2)
    looked, notified = model.prompts[1].tool_results
    assert looked == "did look"
    assert "outcome of this call is unknown" in notified
    assert [call["name"] for call in trace_of(http, started)["tool_calls"] if call["error"]] == ["notify"]


@slow
def test_a_clean_stop_lets_a_call_finish(shop, model, tmp_path):
    model.script = lambda prompt: (
        Reply(prompt.tool_results[0]) if prompt.tool_results else Reply(tool_calls=[("notify", {})])
    )
    (hold := tmp_path / "hold-notify").touch()
    server, http = shop("sqlite")
    started = start(http, agent_named(http, "Configured"))
    wait_for(lambda: effects(tmp_path))
    threading.Timer(1, hold.unlink).start()
    server.restart()
    assert (settled(http, started)["output"], effects(tmp_path)) == ("did notify", ["notify"])
    assert "Traceback" not in server.output


@slow
def test_a_cut_off_call_is_of_unknown_outcome_though_its_tool_has_changed(shop, model, tmp_path):
    model.script = calling(("notify", {}))
    (tmp_path / "hold-notify").touch()
    server, http = shop("sqlite")
    started = start(http, agent_named(http, "Configured"))
    wait_for(lambda: effects(tmp_path))
    server.env["NEXT_RELEASE"] = "1"
    crash(server)
    assert "outcome of this call is unknown" in settled(http, started)["output"]
