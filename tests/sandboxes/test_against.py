import json
import threading
from datetime import timedelta

import pytest

from pilothouse.core.database import now
from pilothouse.evaluations.running import work
from pilothouse.runs.engine.sandbox_agent import Driver
from pilothouse.sandboxes.booting import refresh_runtime
from pilothouse.sandboxes.models import Sandbox
from tests.support import agents, facade
from tests.support.agents import agent_named, answer, calling, new_agent, run, settled
from tests.support.checkout import console_with_checkout
from tests.support.generations import observed
from tests.support.model_server import Reply
from tests.support.processes import wait_for
from tests.support.replays import finished, new_suite, start_suite
from tests.support.sandboxes import boot
from tests.support.shop import FIXED_TOOLS, shop_repository
from tests.support.spans import send, simple

LOOK_UP, REFUND = ("look_up", {"order_id": 7}), ("refund", {"order_id": 7})
SCRIPTED = {"key": "a", "prompt": "Refund 7", "answers": ["Broken"], "approvals": {"refund": True}}


@pytest.fixture(scope="module")
def _world(tmp_path_factory):
    with console_with_checkout(tmp_path_factory.mktemp("against")) as world:
        world.id = boot(world.http, world.repository)["id"]
        yield world


@pytest.fixture
def world(_world):
    _world.effects.clear()
    _world.model.prompts.clear()
    _world.model.script = calling(LOOK_UP)
    return _world


@pytest.fixture
def http(world):
    return world.http


def against(world, agent, scenarios, selection=None, **fields):
    suite = new_suite(world.http, agent, scenarios, **fields)
    return finished(world.http, start_suite(world.http, suite, sandbox_id=world.id, **selection or {}))


def refused(reply):
    assert (reply.status_code, reply.json()["code"]) == (422, "sandbox_refused"), reply.text
    return reply.json()["error"]


def test_one_run_gets_the_sandboxs_tools_in_place_of_its_own(world, http):
    for name, own in (("Support", '"side":"main"'), ("Typed", "Its own, on main")):
        agent = agent_named(http, name)
        there = run(http, agent, sandbox_id=world.id)
        assert (there["sandbox_id"], json.loads(there["output"])) == (world.id, {"order": 7, "side": "branch"})
        offered = [tool["function"] for tool in world.model.prompts[-1].body["tools"]]
        assert [tool["description"] for tool in offered if tool["name"] == "look_up"] == ["Looks up, on branch"]
        assert {tool["name"] for tool in offered if not tool["name"].startswith("run_")} == {"look_up", "refund"}
        here = run(http, agent)
        assert here["sandbox_id"] is None
        assert own in here["output"]
        listed = http.get(f"/api/agents/{agent['id']}/runs").json()["runs"]
        assert [each["sandbox_id"] for each in listed[:2]] == [None, world.id]


def test_a_sandboxs_tool_keeps_the_approval_of_the_one_it_replaces_and_can_ask(world, http):
    world.model.script = calling(REFUND)
    paused = run(http, agent_named(http, "Support"), sandbox_id=world.id)
    for kind, given in (("confirm", True), ("text", "Broken")):
        (request,) = paused["input_requests"]
        assert (request["kind"], world.effects) == (kind, [])
        answer(http, request, given).raise_for_status()
        paused = settled(http, paused)
    assert (paused["output"], world.effects) == ("Refunded on branch", [("branch", 7, "Broken")])


def test_a_saved_key_serves_runs_and_follows_a_restart_with_a_new_token(world, http, monkeypatch):
    sandbox = boot(http, world.repository)
    key = sandbox["runtime_server_key"]
    agent = new_agent(http, "Saved", model="stand-in-small", mcp_servers=[{"key": key, "tools": ["look_up"]}])
    first = facade.key_with(world.branch)
    for token in (first["token"], world.backend.token):
        monkeypatch.setattr(world.backend, "token", token)
        refresh_runtime(http.console.evaluations.runs.sandboxes, "default", sandbox["id"])
        done = run(http, agent)
        assert ("branch" in done["output"], world.model.prompts[-1].tools) == (True, ["look_up"])
        world.branch.delete(f"/api/api_keys/{first['id']}")
    roster = http.get(f"/api/agents/{agent['id']}/tool_roster")
    service = next(each for each in roster.json()["services"] if each["key"] == key)
    assert (service["name"], service["enabled"]) == (f"Sandbox shop@main · {sandbox['id'][:8]}", True)
    assert [tool["key"] for tool in service["tools"] if tool["enabled"]] == ["look_up"]
    shown = [roster, http.get(f"/api/runs/{done['id']}"), http.get(f"/api/traces/{done['trace_id']}")]
    assert not any(token in reply.text for reply in shown)
    http.delete(f"/api/sandboxes/{sandbox['id']}")
    assert "has stopped" in run(http, agent)["error"]


def test_a_replay_runs_the_sandboxs_tools_unstubbed_unless_a_stub_is_asked_for(world, http):
    world.model.script = calling(REFUND)
    agent = new_agent(http, "Configured", model="stand-in-small", tools=["refund"])
    suite = new_suite(http, agent, [SCRIPTED])
    assert http.post(f"{suite}/run").json()["code"] == "side_effects"
    estimate = http.post(f"{suite}/estimate", json={"sandbox_id": world.id}).json()["estimate"]
    handlings = {tool["name"]: tool["handling"] for tool in estimate["tools"]}
    assert (handlings["refund"], estimate["direct"], estimate["problems"]) == ("sandbox", False, [])
    own = finished(http, start_suite(http, suite, stubbed_tools=["refund"]))
    stubbed = finished(http, start_suite(http, suite, sandbox_id=world.id, stubbed_tools=["refund"]))
    assert (stubbed["results"][0]["answer"], world.effects) == ('{"ok":true}', [])
    path = start_suite(http, suite, sandbox_id=world.id)
    done = finished(http, path)
    assert (done["results"][0]["answer"], world.effects) == ("Refunded on branch", [("branch", 7, "Broken")])
    used = {"session_id": world.id, "server_key": f"sandbox:{world.id}", "repository_ref": "main"}
    assert done["sandbox"] == done["selection"]["sandbox"] == used | {"repository": str(world.repository)}
    for format in ("html", "markdown"):
        assert f"main · {world.id[:8]}" in http.get(f"{path}/report", params={"format": format}).text
    assert http.get(suite).json()["evaluation"]["headline_run_id"] == own["id"]


def test_the_checkouts_own_agent_is_replayed_on_the_candidate_model(world, http):
    world.model.script = calling(LOOK_UP, REFUND)
    history = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    scenario = SCRIPTED | {"history": history, "follow_ups": ["Again"], "answers": ["Broken", "Late"]}
    done = against(world, agent_named(http, "Support"), [scenario], {"models": ["openai/gpt-4o"]})
    (result,) = done["results"]
    assert (done["terms"]["direct"], result["status"]) == (True, "passed"), result["error"]
    assert [call["name"] for call in result["tool_calls"]] == ["look_up", "refund"] * 2
    assert world.effects == [("branch", 7, "Broken"), ("branch", 7, "Late")]
    assert (result["input_tokens"], result["output_tokens"]) == (400, 40)
    assert result["cost"] == pytest.approx(400 * 2.5e-6 + 40 * 10e-6)
    sent = [prompt.body for prompt in world.model.prompts]
    assert {(body["model"], body["messages"][0]["content"]) for body in sent} == {("gpt-4o", "Help, on branch")}
    assert [each["content"] for each in sent[2]["messages"] if each["role"] == "user"] == ["Hi", "Refund 7", "Again"]
    page = http.get(f"/api/runs/{result['metadata']['run_ids'][-1]}").json()
    assert (page["run"]["sandbox_id"], page["run"]["instructions_preview"]) == (world.id, "Help, on branch")
    assert [each["role"] for each in page["messages"]] == ["user", "assistant", "tool", "tool", "assistant"]
    assert "Answered by the scenario" in [entry["label"] for entry in page["run"]["logs"]]
    assert agents.trace_of(http, result)["source"] == "sandbox"
    assert agents.trace_of(world.branch, result)["llm_calls"] == 2


def test_a_direct_replay_keeps_stubs_and_fails_at_a_pause_that_is_not_scripted(world, http):
    world.model.script = calling(REFUND)
    stubbed = {"key": "stubbed", "prompt": "Refund", "stubs": [{"tool": "refund", "result": "A stub"}]}
    done = against(world, agent_named(http, "Support"), [stubbed, {"key": "asks", "prompt": "Refund"}])
    results = {result["scenario_key"]: result for result in done["results"]}
    assert (results["stubbed"]["answer"], world.effects) == ("A stub", [])
    assert 'does not script: "Why?"' in results["asks"]["error"]


def test_every_kind_of_agent_is_replayed_directly(world, http):
    send(http, simple(agent="Seen"))
    seen = observed(http, "Seen")
    for agent, said in ((agent_named(http, "Typed"), "Its own, on branch"), (agent_named(http, "Plain"), "on branch")):
        (result,) = against(world, agent, [{"prompt": "Hi"}])["results"]
        assert said in result["answer"]
        assert [call["name"] for call in result["tool_calls"]] == ["look_up"]
    world.model.script = lambda prompt: Reply(prompt.body["messages"][0]["content"])
    (result,) = against(world, seen, [{"prompt": "Hi"}])["results"]
    assert result["answer"] == "Seen, on the branch"


def test_what_cannot_run_against_a_sandbox_is_refused(world, http):
    support, plain = agent_named(http, "Support"), agent_named(http, "Only here")
    stopped, foreign = boot(http, world.repository)["id"], "f" * 24
    database = http.console.platform.database
    with database.read("default") as session:
        row = session.get(Sandbox, stopped)
        columns = {column.key: getattr(row, column.key) for column in Sandbox.__table__.c}
    with database.write("another") as session:
        session.add(Sandbox(**columns | {"id": foreign, "tenant_id": "another"}))
    http.delete(f"/api/sandboxes/{stopped}")
    suite = new_suite(http, support, [{"prompt": "Hi"}])
    for path in (f"/api/agents/{support['id']}/execute", f"/api/agents/{support['id']}/test", f"{suite}/run"):
        body = {} if path.startswith(suite) else {"prompt": "Hi"}
        for id, why in ((stopped, "has stopped"), (foreign, "no such sandbox"), ("../x", "no such sandbox")):
            assert why in refused(http.post(path, json=body | {"sandbox_id": id}))
    chosen = {"sandbox_id": world.id}
    assert "plain function" in refused(http.post(f"/api/agents/{plain['id']}/test", json=chosen | {"prompt": "Hi"}))
    assert "no key for anthropic" in refused(http.post(f"{suite}/run", json=chosen | {"models": ["claude-haiku-4-5"]}))
    others = {
        "sampling": new_suite(http, support, None),
        "adapter": new_suite(http, support, [{"prompt": "Hi"}], name="Adapted"),
        "no agent with the slug only-here": new_suite(http, plain, [{"prompt": "Hi"}]),
    }
    for why, other in others.items():
        assert why in refused(http.post(f"{other}/run", json=chosen))
    assert "no such sandbox" in run(http, new_agent(http, "Prying", mcp_servers=[f"sandbox:{foreign}"]))["error"]
    assert (http.get(suite).json()["evaluation"]["run_count"], world.model.prompts) == (0, [])


def test_a_sandbox_that_cannot_list_its_tools_fails_the_run_with_no_fallback(world, http, monkeypatch):
    monkeypatch.setattr(world.backend, "token", "made-up-token-that-opens-nothing")
    id, support = boot(http, world.repository)["id"], agent_named(http, "Support")
    failed = run(http, support, sandbox_id=id)
    assert (failed["status"], failed["error_code"], world.model.prompts) == ("failed", "sandbox_refused", [])
    assert "could not list its tools" in failed["error"]
    suite = new_suite(http, support, [{"prompt": "Hi"}])
    assert "could not list its tools" in refused(http.post(f"{suite}/run", json={"sandbox_id": id}))


@pytest.mark.slow
def test_a_queued_run_whose_sandbox_has_stopped_fails_before_the_model_is_called(world, http, monkeypatch):
    id = boot(http, world.repository)["id"]
    direct, with_tools = agent_named(http, "Support"), new_agent(http, "Queued", model="stand-in-small")
    stopped, prepare = threading.Event(), work.replayer_for
    monkeypatch.setattr(work, "replayer_for", lambda *given: stopped.wait(60) and prepare(*given))
    monkeypatch.setattr(http.console.evaluations.runs.declarations, "lacks", lambda needs: not stopped.is_set())
    try:
        queued = agents.start(http, with_tools, sandbox_id=id)
        suites = [new_suite(http, agent, [{"prompt": "Hi"}]) for agent in (direct, with_tools)]
        paths = [start_suite(http, suite, sandbox_id=id) for suite in suites]
        assert queued["status"] == "pending"
        http.delete(f"/api/sandboxes/{id}").raise_for_status()
    finally:
        stopped.set()
    for done in (settled(http, queued), *(finished(http, path) for path in paths)):
        assert (done["status"], done["error_code"]) == ("failed", "sandbox_refused")
        assert "has stopped" in (done.get("error") or done["error_message"])
        assert not done.get("results")
    assert world.model.prompts == []


def test_an_evaluation_fails_once_its_sandbox_has_stopped(world, http):
    id = boot(http, world.repository)["id"]

    def stop_then_answer(prompt):
        http.delete(f"/api/sandboxes/{id}")
        return Reply("Done")

    world.model.script = stop_then_answer
    suite = new_suite(http, agent_named(http, "Support"), [{"prompt": "One"}, {"prompt": "Two"}])
    done = finished(http, start_suite(http, suite, sandbox_id=id, concurrency=1))
    assert (done["status"], done["error_code"], len(done["results"])) == ("failed", "sandbox_refused", 1)
    assert "has stopped" in done["error_message"]


def test_cancelling_an_evaluation_stops_the_replay_in_the_sandbox(world, http, monkeypatch):
    def stopped_again_first(driver):
        driver._runs.dispatcher.stop_working_on(driver._run.id)
        return status(driver)

    held, status = threading.Event(), Driver._status
    monkeypatch.setattr(Driver, "_status", stopped_again_first)
    world.model.script = lambda prompt: Reply("A long answer, in pieces", pause=held)
    path = start_suite(http, new_suite(http, agent_named(http, "Support"), [{"prompt": "Hi"}]), sandbox_id=world.id)
    wait_for(lambda: world.model.prompts)
    (id,) = world.branch.console.evaluations.runs.dispatcher.executions
    http.post(f"{path}/cancel").raise_for_status()
    try:
        assert settled(world.branch, {"id": id})["status"] == "cancelled"
    finally:
        held.set()


def test_a_coding_harness_finds_a_sandbox_and_runs_against_it(world, http, monkeypatch):
    suite = new_suite(http, agent_named(http, "Support"), [{"prompt": "Hi"}])
    sets = [{"key": "s", "scenarios": [{"key": "a", "prompt": "Hi"}]}]
    document = json.dumps({"catalog": "c", "products": [{"key": "p", "agent": "support", "sets": sets}]})
    monkeypatch.setitem(http.headers, "Authorization", f"Bearer {facade.key_with(http)['token']}")
    assert world.id in [each["id"] for each in facade.call(http, "sandboxes_list")["sandboxes"]]
    assert "branch" in facade.call(http, "run_support", message="Hi", sandbox_id=world.id)["output"]
    facade.call(http, "catalogs_import", document=document)
    for tool, named in (
        ("evaluations_run", {"evaluation_id": suite.rpartition("/")[2]}),
        ("catalog_set_run", {"catalog": "c", "product": "p", "set": "s"}),
    ):
        started = facade.call(http, tool, sandbox_id=world.id, **named)["run"]
        done = facade.call(http, "evaluation_runs_get", evaluation_id=started["evaluation_id"], wait_seconds=30)["run"]
        assert (done["sandbox"]["session_id"], "branch" in done["results"][0]["answer"]) == (world.id, True)
    for name in ("refund", "sandbox.describe_agent"):  # Only a sandbox serves these.
        assert "Unknown tool" in facade.refusal(http, name).message


@pytest.mark.slow
def test_on_a_console_of_many_tenants_a_sandbox_is_its_tenants_alone(world, hosted, postgres_url):
    http = hosted(auth=lambda request: request.headers["who"], tenant_resolver=str, database_url=postgres_url())
    platform, named = http.console.platform, {"backend": "local", "repository": "acme/shop", "source": "oauth"}
    with platform.database.write("ada") as session:
        ready = {"status": "ready", "mcp_url": world.backend.mcp_url, "expires_at": now() + timedelta(hours=1)}
        session.add(sandbox := Sandbox(id="a" * 24, is_private=False, console_url="", **named, **ready))
        platform.vault.put(session, sandbox.token_name, world.backend.token)
    http.headers["who"] = "bob"
    theirs = new_suite(http, new_agent(http, "Support"), [{"prompt": "Hi"}])
    assert "no such sandbox" in refused(http.post(f"{theirs}/run", json={"sandbox_id": sandbox.id}))
    http.headers["who"] = "ada"
    suite = new_suite(http, new_agent(http, "Support"), [{"prompt": "Hi"}])

    def headline_after(**selection):
        done = finished(http, start_suite(http, suite, **selection))
        return done, http.get(suite).json()["evaluation"]["headline_run_id"]

    tried, headline = headline_after(sandbox_id=sandbox.id)
    assert (tried["passed"], headline) == (1, tried["id"])
    own, _ = headline_after()
    assert headline_after(sandbox_id=sandbox.id)[1] == own["id"]
    assert headline_after()[0]["delta"]["against_id"] == own["id"]


@pytest.mark.slow
def test_a_booted_shop_answers_with_its_fixed_tool_and_sends_the_trace_back(operating, model, tmp_path):
    http, model.script = operating(), calling(("get_order", {"order_id": 1042}))
    agents.connect(http, model)
    repository = shop_repository(tmp_path / "shop", {"shop/tools.py": FIXED_TOOLS})
    id = boot(http, repository, lend_providers=["openai"])["id"]
    agent = new_agent(http, "Shop Assistant", model="stand-in-large")
    suite = new_suite(http, agent, [{"prompt": "What did 1042 cost?", "tools": ["get_order"], "contains": ["75"]}])
    (result,) = finished(http, start_suite(http, suite, sandbox_id=id))["results"]
    assert result["status"] == "passed", result
    trace = agents.trace_of(http, result)
    assert (trace["source"], trace["model"], trace["llm_calls"]) == ("sandbox", "stand-in-large", 2)
    assert (len(trace["spans"]), trace["tokens"]["input"], result["input_tokens"]) == (4, 200, 200)
    assert json.loads(run(http, agent, sandbox_id=id)["output"])["total"] == 75
    assert [each["name"] for each in http.get("/api/agents").json()["agents"]] == ["Shop Assistant"]
