"""Many replays at once, within limits, through throttling, cancelling and crashes."""

import threading
import time
from collections import Counter

import pytest

from pilothouse import LocalOnly
from tests.support.agents import agent_named, connect, new_agent
from tests.support.model_server import Reply
from tests.support.processes import wait_for
from tests.support.replays import finished, last_words, new_suite, read, replay, start_suite
from tests.support.tenants import SECRET_KEY


def questions(count):
    return [f"Question {number}" for number in range(count)]


def test_each_trial_on_each_model_is_a_call_of_its_own(any_api, model):
    connect(any_api, model)
    model.script = lambda prompt: Reply(f"From {prompt.body['model']}")
    fields = {"compare_models": "gpt-5-mini, gpt-4o-mini", "trials": 5}
    run = replay(any_api, new_agent(any_api), [{"prompt": "Hi", "contains": ["gpt-5"]}], **fields)
    assert Counter(prompt.body["model"] for prompt in model.prompts) == {"gpt-5-mini": 5, "gpt-4o-mini": 5}
    assert run["per_model"] == {"gpt-5-mini": {"passed": 5, "total": 5}, "gpt-4o-mini": {"passed": 0, "total": 5}}
    assert (run["verdict"]["winner"], len({result["trace_id"] for result in run["results"]})) == ("gpt-5-mini", 10)


@pytest.mark.slow
def test_a_provider_that_throttles_gets_fewer_at_once(api, model):
    connect(api, model)
    lock, seen = threading.Lock(), {"now": 0, "refused": 0}

    def script(_):
        with lock:
            if seen["now"] >= 3:
                seen["refused"] += 1
                return Reply("Slow down", status=429, retry_after=0.05)
            seen["now"] += 1
        time.sleep(0.05)
        with lock:
            seen["now"] -= 1
        return Reply("Fine")

    model.script = script
    run = replay(api, new_agent(api), questions(24))
    assert (run["passed"], seen["refused"] > 0) == (24, True)


def test_a_run_stops_at_its_spending_cap(api, model):
    connect(api, model)
    api.put("/api/prices", json={"model": "gpt-4o-mini", "input": 500, "output": 500}).raise_for_status()
    model.script = lambda _: Reply("Fine", input_tokens=1000, output_tokens=1000)
    run = replay(api, new_agent(api, model="gpt-4o-mini"), questions(30), max_cost=3)
    assert (run["status"], run["error_code"]) == ("failed", "cost_limit")
    assert run["costs"]["run"]["total"] == len(run["results"]) == len(model.prompts) == 3


def test_a_run_is_pinned_to_its_version_and_can_be_cancelled(any_api, model):
    connect(any_api, model)
    held = {"Question 0": threading.Event(), "Question 2": threading.Event()}
    model.script = lambda prompt: Reply("Fine", pause=held.get(last_words(prompt)))
    agent = new_agent(any_api, instructions="First")
    suite = new_suite(any_api, agent, questions(5))
    run = start_suite(any_api, suite, concurrency=1)
    wait_for(lambda: model.prompts)
    any_api.patch(f"/api/agents/{agent['id']}", json={"agent": {"instructions": "Second"}}).raise_for_status()
    held["Question 0"].set()
    wait_for(lambda: len(model.prompts) == 3 and read(any_api, run)["landed_results"] == 2)
    cancelled = any_api.post(f"{run}/cancel").json()["run"]
    held["Question 2"].set()
    assert (cancelled["status"], cancelled["passed"], cancelled["version_state"]) == ("cancelled", 2, "earlier")
    assert {prompt.body["messages"][0]["content"] for prompt in model.prompts} == {"First"}
    assert Counter(each["status"] for each in any_api.get("/api/runs").json()["runs"]) == {
        "complete": 2,
        "cancelled": 1,
    }
    assert any_api.delete(suite).status_code == 204
    assert any_api.get("/api/runs").json()["runs"] == []


def test_the_switch_and_the_quota(hosted, model):
    used = []
    http = hosted(
        auth=LocalOnly(),
        quota_checker=lambda _, kind: "Out of runs" if kind == "execution" and len(used) >= 2 else None,
        usage_recorder=lambda _, kind, amount: kind == "execution" and used.append(amount),
    )
    connect(http, model)
    suite = new_suite(http, new_agent(http), questions(5))
    run = finished(http, start_suite(http, suite, concurrency=1))
    assert (run["status"], run["error_code"], len(run["results"])) == ("failed", "quota_exceeded", 2)
    assert http.post(f"{suite}/run").status_code == 402

    off = hosted(auth=LocalOnly(), execution_enabled=False)
    assert off.post(f"{new_suite(off, new_agent(off), ['Hi'])}/run").json()["code"] == "execution_disabled"


@pytest.mark.slow
@pytest.mark.parametrize(("database", "how"), [("sqlite", "kill"), ("sqlite", "stop"), ("postgres", "kill")])
def test_a_killed_run_goes_on_without_paying_again(request, serve, model, tmp_path, database, how):
    env = {**model.environment, "NOTES": tmp_path, "PILOTHOUSE_SECRET_KEY": SECRET_KEY}
    if database == "postgres":
        env["PILOTHOUSE_DATABASE_URL"] = request.getfixturevalue("postgres_url")()
    server = serve("--app", "tests.runs.shop_app:console", env=env)
    pause = threading.Event()
    model.script = lambda prompt: Reply("Fine", pause=pause if int(last_words(prompt).split()[1]) >= 6 else None)
    with server.client(server.run("keys", "create", "--name", "all").stdout.strip()) as http:
        suite = new_suite(http, agent_named(http, "Configured"), questions(12), stubbed_tools=["notify", "refund"])
        run = start_suite(http, suite, concurrency=2)
        wait_for(lambda: len(model.prompts) == 8)
        getattr(server, how)()
        pause.set()
        server.restart()
        assert finished(http, run)["passed"] == 12
    asked = Counter(map(last_words, model.prompts))
    assert {question for question, times in asked.items() if times > 1} == {"Question 6", "Question 7"}


def test_a_model_is_run_once_however_it_is_named_and_a_long_name_is_refused(api, model):
    connect(api, model)
    suite = new_suite(api, new_agent(api), questions(1))
    assert finished(api, start_suite(api, suite, models=["gpt-4o", "openai/gpt-4o"]))["landed_results"] == 1
    assert "at most 200 characters" in api.post(f"{suite}/run", json={"models": ["x" * 201]}).json()["error"]
