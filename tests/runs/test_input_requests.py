"""Runs that wait for a person."""

import json
import logging
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pytest

from pilothouse import ToolContext
from tests.support.agents import answer, calling, connect, new_agent, read_run, run, settled, trace_of
from tests.support.processes import wait_for

TEXT = ("ask_user", {"question": "Your name?"})
CHOICE = ("ask_user", {"question": "Which size?", "options": ["S", "M"]})
CONFIRM = ("request_approval", {"action": "Ship it"})
SECRET = "s3cret/Pass word"


def paused_on(http, model, *calls):
    connect(http, model)
    model.script = calling(*calls)
    paused = run(http, new_agent(http, tools=["ask", "code"], approval_required_tools=["calculate"]))
    assert paused["status"] == "awaiting_input"
    return paused


def decline(http, request):
    return http.post(f"/api/input_requests/{request['id']}/decline")


def test_parallel_requests_share_one_pause_one_run_and_one_trace(any_api, model):
    paused = paused_on(any_api, model, TEXT, CHOICE, CONFIRM, ("calculate", {"expression": "1+1"}), TEXT)
    text, choice, confirm, approval, unwanted = paused["input_requests"]
    assert [request["kind"] for request in paused["input_requests"]] == ["text", "choice", "confirm", "confirm", "text"]
    assert (choice["options"], approval["arguments"], text["arguments"]) == (["S", "M"], {"expression": "1+1"}, None)
    assert any_api.get("/api/input_requests").json()["input_requests"] == paused["input_requests"][::-1]
    for name, value in {"agent_id": paused["agent_id"], "run_id": paused["id"]}.items():
        totals = [
            any_api.get("/api/input_requests", params={name: each}).json()["meta"]["total"] for each in (value, "x")
        ]
        assert totals == [5, 0]

    time.sleep(0.5)
    for request, value in ((approval, None), (confirm, True), (choice, "M"), (text, "Ada")):
        assert answer(any_api, request, value).json()["run"]["status"] == "awaiting_input"
    assert len(model.prompts) == 1
    decline(any_api, unwanted)
    done = settled(any_api, paused)
    results = list(map(json.loads, model.prompts[1].tool_results))
    assert results[:3] == [{"answer": "Ada"}, {"answer": "M"}, {"approved": True}]
    assert results[3]["result"] == 2
    assert "declined" in results[4]["error"]
    assert (done["status"], done["total_tokens"], done["trace_id"]) == ("complete", 220, paused["trace_id"])
    messages = any_api.get(f"/api/runs/{done['id']}").json()["messages"]
    assert [message["role"] for message in messages] == ["user", "assistant", *["tool"] * 5, "assistant"]
    assert [message["tool_call_id"] for message in messages if message["declined"]] == [unwanted["tool_call_id"]]
    decisions = [entry["label"] for entry in done["logs"] if entry["kind"] == "person"]
    assert decisions == [f"{verb} by tests" for verb in ("Approved", "Approved", "Answered", "Answered", "Declined")]
    run(any_api, {"id": done["agent_id"]}, "Next question")
    [latest] = any_api.get("/api/interactions").json()["interactions"]
    assert latest["preview"] == {"input": "Next question", "output": None}
    [never_paused, trace] = any_api.get("/api/traces").json()["traces"]
    assert never_paused["waiting_ms"] == 0
    assert (trace["status"], trace["llm_calls"], trace["tool_call_count"], trace["tool_errors"]) == ("ok", 2, 5, 0)
    assert trace["waiting_ms"] >= 500
    assert trace["duration_ms"] == pytest.approx(done["duration_ms"], abs=1)
    settled_requests = any_api.get("/api/input_requests", params={"status": "all", "run_id": done["id"]})
    assert len(settled_requests.json()["input_requests"]) == 5
    assert "Ada" not in settled_requests.text


def test_a_bad_answer_gets_422_and_a_late_one_409(api, model):
    text, choice, confirm = paused_on(api, model, TEXT, CHOICE, CONFIRM)["input_requests"]
    for request, value in ((text, " "), (text, None), (text, {}), (choice, "XL"), (confirm, "yes"), (confirm, 1)):
        assert answer(api, request, value).status_code == 422
    assert answer(api, {"id": "missing"}, "x").status_code == 404
    answer(api, text, "Ada")
    answer(api, confirm, False)
    api.post(f"/api/runs/{text['run_id']}/cancel")
    for request, status in ((text, "answered"), (confirm, "declined"), (choice, "cancelled")):
        for late in (answer(api, request, "S"), decline(api, request)):
            assert (late.status_code, late.json()["status"]) == (409, status)


def test_of_answers_at_once_one_wins(any_api, model):
    paused = paused_on(any_api, model, TEXT, CHOICE)
    tries = [(request, value) for value in "SM" * 3 for request in paused["input_requests"]]
    with ThreadPoolExecutor(len(tries)) as pool:
        statuses = list(pool.map(lambda each: answer(any_api, *each).status_code, tries))
    assert sorted(statuses) == [200] * 2 + [409] * 10
    assert (settled(any_api, paused)["status"], len(model.prompts)) == ("complete", 2)


def test_only_a_key_with_the_scope_approves(api, model):
    text, confirm = paused_on(api, model, TEXT, CONFIRM)["input_requests"]
    with api.server.client(api.post("/api/api_keys", json={"name": "usual"}).json()["api_key"]["token"]) as usual:
        assert [answer(usual, confirm).status_code, decline(usual, confirm).status_code] == [403, 403]
        assert answer(usual, text, "Ada").status_code == 200


@pytest.mark.parametrize("noticed_by", ["an answer", "the list", "the run", "nobody"])
def test_an_expired_request_fails_its_run(host, model, noticed_by):
    http = host(input_request_ttl=0.7)
    paused = paused_on(http, model, TEXT, CHOICE)
    time.sleep(0.75)
    if noticed_by == "an answer":
        late = answer(http, paused["input_requests"][0], "Ada")
        assert (late.status_code, late.json()["status"]) == (409, "expired")
    elif noticed_by == "the list":
        assert http.get("/api/input_requests").json()["input_requests"] == []
    elif noticed_by == "the run":
        assert read_run(http, paused)["status"] == "failed"
    wait_for(lambda: http.get("/api/runs").json()["runs"][0]["error_code"] == "input_expired")
    wait_for(lambda: trace_of(http, paused)["status"] == "error")
    assert trace_of(http, paused)["waiting_ms"] >= 700


def test_waiting_counts_against_no_time_limit(host, model):
    http = host(tool_timeout=0.3, input_request_ttl="never")
    model.script = calling(TEXT)
    paused = run(http, new_agent(http, tools=["ask"], limits={"max_seconds": 1}))
    assert paused["input_requests"][0]["expires_at"] is None
    time.sleep(1.1)
    answer(http, paused["input_requests"][0], "Ada")
    assert settled(http, paused)["status"] == "complete"


def test_a_side_effect_beside_a_question_happens_once_and_a_tool_can_ask_twice(host, model):
    http, effects = host(), []
    http.console.tool(name="notify")(lambda: effects.append("notified"))

    @http.console.tool
    async def ship(ctx: ToolContext):
        try:
            size = ctx.ask("Which size?", ["S", "M"])
            ctx.confirm(f"Ship size {size}?")
        except Exception:
            return "swallowed"
        effects.append(f"shipped {size}")
        return "sent"

    model.script = calling(("notify", {}), ("ship", {}))
    paused = run(http, new_agent(http, tools=["notify", "ship"]))
    answer(http, paused["input_requests"][0], "M")
    [second] = settled(http, paused)["input_requests"]
    assert (second["prompt"], effects) == ("Ship size M?", ["notified"])
    answer(http, second)
    assert settled(http, paused)["output"].endswith("sent")
    assert effects == ["notified", "shipped M"]
    _, asked, *results = model.prompts[1].body["messages"]
    assert [result["tool_call_id"] for result in results] == [call["id"] for call in asked["tool_calls"]]


def test_a_secret_reaches_the_tool_and_nothing_else(host, model, caplog, tmp_path):
    http, received = host(data_dir=tmp_path), []

    @http.console.tool
    def sign_in(ctx: ToolContext, fail: bool):
        received.append(password := ctx.ask_secret("The password?"))
        if fail:
            raise ValueError(f"Refused {password}")
        return {"echo": f"in with {password}"}

    model.script = calling(("sign_in", {"fail": False}), ("sign_in", {"fail": True}))
    paused = run(http, new_agent(http, tools=["sign_in"]))
    assert answer(http, paused["input_requests"][0], "short").status_code == 422
    with caplog.at_level(logging.INFO):
        replies = [answer(http, request, SECRET).text for request in paused["input_requests"]]
        done = settled(http, paused)
    assert received == [SECRET, SECRET]
    assert "in with [REDACTED]" in done["output"]
    assert "Refused [REDACTED]" in caplog.text
    paths = [
        f"runs/{done['id']}",
        f"traces/{done['trace_id']}",
        f"interactions/{done['context_id']}",
        "input_requests?status=all",
    ]
    seen = [
        *replies,
        caplog.text,
        json.dumps(model.prompts[1].body),
        *(http.get(f"/api/{path}").text for path in paths),
    ]
    assert "s3cret" not in "".join(seen)
    assert not any(b"s3cret" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    with http.console.platform.database.across_tenants() as connection:
        assert connection.exec_driver_sql("SELECT 1 FROM pilothouse_run_steps").all() == []
    assert secret_answers(http) == []


def secret_answers(http):
    with http.console.platform.database.across_tenants() as connection:
        return connection.exec_driver_sql("SELECT name FROM pilothouse_secrets WHERE name LIKE 'answer%'").all()


@pytest.mark.parametrize("ending", ["POST /api/runs/{id}/cancel", "DELETE /api/agents/{agent_id}"])
def test_a_secret_does_not_outlive_a_run_that_never_resumes(host, model, ending):
    http = host()
    http.console.tool(name="sign_in")(lambda ctx: ctx.ask_secret("The password?"))
    model.script = calling(("sign_in", {}), TEXT)
    paused = run(http, new_agent(http, tools=["sign_in", "ask"]))
    answer(http, next(request for request in paused["input_requests"] if request["kind"] == "secret"), SECRET)
    assert secret_answers(http)
    http.request(*ending.format(**paused).split())
    wait_for(lambda: not secret_answers(http))


@dataclass
class User:
    id: str
    team: str = "red"


@pytest.mark.parametrize(
    ("signed_in", "resolver", "result"),
    [
        (User("ann"), User, "User(id='ann', team='red')"),
        ({"id": "ann"}, None, "{'id': 'ann'}"),
        (User("ann"), None, "Give Pilothouse(...) an actor_resolver"),
        (User("ann"), lambda id: None, "no longer has access"),
    ],
)
def test_the_actor_is_restored_after_a_pause(host, model, signed_in, resolver, result):
    http = host(auth=lambda request: signed_in, actor_resolver=resolver)
    http.console.tool(name="whoami", approval=True)(lambda ctx: repr(ctx.actor))
    model.script = calling(("whoami", {}))
    paused = run(http, new_agent(http, tools=["whoami"]))
    assert paused["input_requests"][0]["actor"] == {"id": "ann", "name": "ann"}
    answer(http, paused["input_requests"][0])
    ended = settled(http, paused)
    assert result in (ended["output"] or ended["error"])


@pytest.mark.parametrize("has_checker", [False, True])
def test_who_may_answer_for_a_tenant(host, model, has_checker):
    asked = []

    def checker(user, action, subject):
        if action == "answer_input_request" and subject:
            asked.append((subject.requested_by_id, subject.subject.id))
            return user.id == "boss"
        return True

    http = host(
        auth=lambda request: User(request.headers.get("x-user", "ann")),
        tenant_resolver=lambda user: user.team,
        permission_checker=checker if has_checker else None,
        allow_private_hosts=["127.0.0.1"],
    )
    [request] = paused_on(http, model, CONFIRM)["input_requests"]
    for user, status in zip(("ann", "boss") if has_checker else ("boss", "ann"), (403, 200), strict=True):
        http.headers["x-user"] = user
        assert answer(http, request).status_code == status
    assert asked == [("ann", request["run_id"])] * 2 * has_checker


def test_with_execution_off_nothing_resumes(host, model, tmp_path):
    [request] = paused_on(host(data_dir=tmp_path), model, CONFIRM)["input_requests"]
    off = host(data_dir=tmp_path, execution_enabled=False)
    assert [answer(off, request).status_code, decline(off, request).status_code] == [403, 403]


def test_a_refusal_in_the_wrong_place_approves_nothing(api, model):
    [request] = paused_on(api, model, CONFIRM)["input_requests"]
    path = f"/api/input_requests/{request['id']}/answer"
    for sent in ({"json": {"approved": False}}, {"json": {"Answer": False}}, {"params": {"answer": "false"}}):
        assert api.post(path, **sent).status_code == 422
    assert api.post(path).json()["input_request"]["status"] == "answered"


def test_approval_of_a_capability_holds_for_its_functions(api, model):
    connect(api, model)
    model.script = calling(("save_memory", {"content": "Likes tea"}))
    paused = run(api, new_agent(api, tools=["memory"], approval_required_tools=["memory"]))
    assert [request["tool_name"] for request in paused["input_requests"]] == ["save_memory"]


def test_a_declined_call_is_no_error_of_its_tool(any_api, model):
    paused = paused_on(any_api, model, ("calculate", {"expression": "1"}))
    decline(any_api, paused["input_requests"][0])
    settled(any_api, paused)
    [tool] = any_api.get("/api/tools", params={"q": "calculate"}).json()["tools"]
    assert (tool["calls"], tool["errors"]) == (1, 0)
