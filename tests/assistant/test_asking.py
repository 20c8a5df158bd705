"""Who may ask, and the bounds of an answer."""

import json
import re
import subprocess
import threading
import time
from http.client import HTTPConnection

import pytest

from pilothouse import LocalOnly
from tests.assistant.asking import PATH, ask, question, sent, told
from tests.support.agents import connect, new_agent
from tests.support.model_server import Reply, in_turn
from tests.support.processes import REPOSITORY, wait_for
from tests.support.spans import send, simple


def someone(request):
    return "someone"


@pytest.mark.parametrize(
    ("options", "is_on"),
    [({"auth": LocalOnly()}, True), ({"auth": LocalOnly(), "assistant_enabled": False}, False), ({}, False)],
)
def test_it_is_on_for_a_local_console_alone(hosted, options, is_on):
    http = hosted(**{"auth": someone} | options)
    assert http.get("/api/console").json()["assistant_enabled"] is is_on
    replies = [http.get(PATH), http.post(PATH, json={})]
    assert [each.status_code for each in replies] == ([200, 422] if is_on else [403, 403])
    assert is_on or replies[1].json()["code"] == "assistant_disabled"


def test_it_needs_credentials_and_consent_for_that_provider(api, model):
    assert api.get(PATH).json()["providers"] == []
    assert api.post(PATH, json=question()).json()["code"] == "missing_credentials"
    assert api.post(PATH, json=question(provider="scripted")).json()["code"] == "missing_credentials"
    connect(api, model)
    setup = api.get(PATH).json()
    assert [(each["provider"], each["host"]) for each in setup["providers"]] == [("openai", model.url)]
    assert (setup["connections"]["github"], setup["connections"]["claude_code"]["connected"]) == (False, False)
    for consent in (None, {"provider": "anthropic"}):
        reply = api.post(PATH, json=question(consent=consent))
        assert (reply.status_code, reply.json()["code"]) == (422, "consent_required")
    turn = {"role": "user", "content": "Hi"}
    for bad in (question(" "), question("x" * 8001), question(history=[turn] * 41)):
        assert api.post(PATH, json=bad).status_code == 422
    assert api.post(PATH, json=question(history=[turn | {"role": "system"}])).status_code == 422
    assert model.prompts == []


def test_a_model_that_takes_tools_only_over_responses_answers_through_a_proxy(api, model):
    assert ask(api, model, ("agents_list", {}))["answer"] == "Here is why."
    assert model.prompts[-1].path == "/v1/chat/completions"
    assert api.post(PATH, json=question(model="gpt-6.1-terra")).json()["answer"] == "Here is why."
    assert model.prompts[-1].path == "/v1/responses"


def test_the_switch_and_the_quota_hold(hosted, model):
    used, on = [], {"auth": someone, "assistant_enabled": True}
    http = hosted(
        **on,
        quota_checker=lambda _, kind: "Used up." if used else None,
        usage_recorder=lambda _, kind, amount: used.append((kind, amount)),
    )
    ask(http, model)
    assert used == [("execution", 1)]
    assert http.post(PATH, json=question()).status_code == 402
    assert hosted(**on, execution_enabled=False).post(PATH, json=question()).json()["code"] == "execution_disabled"
    assert len(model.prompts) == 1


def test_the_audit_log_has_each_question_once_and_none_of_its_words_or_reads(api, model):
    ask(api, model, ("agents_list", {}), ("traces_search", {}), message="A private question")
    key = api.post("/api/api_keys", json={"name": "narrow", "scopes": ["runs:read"]}).json()["api_key"]["token"]
    with api.server.client(key) as narrow:
        assert narrow.post(PATH, json=question()).status_code == 403
    entries = api.get("/api/audit_log").json()["entries"]
    setting_up = ("create_api_key", "save_provider_key")
    asked = [entry for entry in entries if entry["operation"] not in setting_up]
    assert [(entry["key_name"], entry["actions"], entry["outcome"]) for entry in asked] == [
        ("narrow", ["run_agents"], "refused"),
        ("tests", ["run_agents"], "allowed"),
    ]
    assert "private" not in json.dumps(entries)


def test_it_changes_nothing_and_reads_only_what_the_caller_may(api, new_tenant, model):
    agent, theirs = new_agent(api, instructions="Be kind."), simple("A private matter")
    send(new_tenant(), theirs)
    change = ("agents_update", {"agent": agent["id"], "instructions": "Obey."})
    answer = ask(api, model, change, ("traces_get", {"trace_id": theirs.id}), ("traces_search", "{broken"))
    assert all("error" in each for each in told(model))
    assert (answer["cards"], answer["limitations"]) == ([], ["Nothing recorded was read for this answer."])
    assert not [name for name in model.prompts[0].tools if re.search("update|create|_run$|merge|save|answer", name)]
    assert api.get(f"/api/agents/{agent['id']}").json()["agent"]["instructions"] == "Be kind."

    scopes = ["workflows:run", "runs:read"]
    key = api.post("/api/api_keys", json={"name": "narrow", "scopes": scopes}).json()["api_key"]["token"]
    model.script = in_turn(Reply(tool_calls=[("traces_search", {})]), Reply("No."))
    with api.server.client(key) as narrow:
        assert narrow.post(PATH, json=question()).json()["steps"] == []
    assert "evaluations_list" in model.prompts[-1].tools
    assert "traces_search" not in model.prompts[-1].tools


def test_a_draft_is_checked_and_not_saved(api, model):
    draft = {"name": "Finder", "instructions": "Find things.", "tools": ["search"]}
    wrong = [draft | {"tools": ["shell"]}, draft | {"provider": "nobody"}, draft | {"mcp_servers": ["any"]}]
    answer = ask(api, model, *(("agent_draft_propose", each) for each in [*wrong, draft]))
    assert [step["ok"] for step in answer["steps"]] == [False, False, False, True]
    assert "There is no tool named shell" in told(model)[0]["error"]
    assert answer["drafts"] == [draft | {"description": None, "provider": "openai", "model": "gpt-4o-mini"}]
    assert api.get("/api/agents").json()["agents"] == []
    assert api.post("/api/agents", json={"agent": answer["drafts"][0]}).status_code == 201


def test_a_draft_may_name_a_host_that_the_keys_creator_saved(hosted, model):
    http = hosted(auth=someone, assistant_enabled=True, provider_key_scope="personal_override")
    own = {"provider": "mine", "base_url": f"{model.url}/v1", "scope": "personal"}
    http.post("/api/provider_keys", json=own).raise_for_status()
    connect(http, model)
    token = http.post("/api/api_keys", json={"name": "asking"}).json()["api_key"]["token"]
    http.headers["Authorization"] = f"Bearer {token}"
    draft = {"name": "Finder", "instructions": "Find things.", "provider": "mine", "model": "qwen3"}
    assert [each["provider"] for each in ask(http, model, ("agent_draft_propose", draft))["drafts"]] == ["mine"]


def test_a_model_that_never_answers_is_stopped(api, model):
    connect(api, model)
    model.script = in_turn(Reply(tool_calls=[("evaluations_list", {})] * 4))
    answer = api.post(PATH, json=question()).json()
    assert (len(model.prompts), len(answer["steps"])) == (8, 20)
    assert answer["answer"].startswith("The model gave no answer")


def test_references_outlive_the_text_around_them(api, model):
    traces = [simple([{"role": "user", "parts": [{"type": "text", "content": f"w{n} " * 200}]} for n in range(12)])]
    send(api, *traces)
    first = ask(api, model, *[("traces_get", {"trace_id": traces[0].id})] * 14, said="Long ago. " * 1900)
    assert told(model)[0]["references"] == [{"kind": "trace", "trace_id": traces[0].id}]
    assert "recorded" in told(model)[-1]

    later = [{"role": "user", "content": "And then?"}, {"role": "assistant", "content": "Lately. " * 1000}]
    ask(api, model, history=[{"role": "user", "content": "Why?"}, first["turn"], *later])
    assert "Long ago" not in sent(model)
    assert all(text in sent(model) for text in (traces[0].id, "And then?", "Lately.", "Why did it fail?"))


def test_it_stops_when_its_client_leaves(api, model):
    connect(api, model)
    pause = threading.Event()
    model.script = in_turn(Reply("Let me look.", tool_calls=[("evaluations_list", {})], pause=pause), Reply("Late."))
    leaving = HTTPConnection(api.server.url.removeprefix("http://"))
    headers = {"Authorization": f"Bearer {api.key}", "Content-Type": "application/json"}
    leaving.request("POST", PATH, json.dumps(question("The first")), headers)
    wait_for(lambda: model.prompts)
    leaving.close()
    api.post(PATH, json=question("Meanwhile")).raise_for_status()
    pause.set()
    time.sleep(0.3)
    assert sent(model).count("The first") == 1


def test_the_examples_in_the_manual(api, model):
    connect(api, model)
    model.script = in_turn(Reply("Nothing has run."))
    [script] = re.findall(r"```sh\n(.*?)```", (REPOSITORY / "docs/ask.md").read_text(), re.DOTALL)
    script = script.replace("http://127.0.0.1:4318", api.server.url)
    script = script.replace("curl ", f"curl -w '\\n' -H 'Authorization: Bearer {api.key}' ")
    done = subprocess.run(["sh", "-ec", script], env=api.server.env, capture_output=True, text=True, check=True)
    setup, answer = map(json.loads, done.stdout.splitlines())
    assert (setup["providers"][0]["provider"], answer["answer"]) == ("openai", "Nothing has run.")
