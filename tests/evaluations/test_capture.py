from tests.support.agents import answer, calling, connect, new_agent, run, settled
from tests.support.model_server import Reply
from tests.support.replays import finished, new_suite, start_suite
from tests.support.spans import Trace, send, simple, turn

EARLIER = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
LONG_ID = 107505301260286111


def refund_trace():
    trace = Trace()
    root = trace.agent(took=5)
    asked = [turn("system", "Be brief."), turn("user", "Hi"), turn("assistant", "Hello"), turn("user", "Refund 1042!")]
    trace.chat(asked, "One moment.", parent=root)
    trace.tool("find", '{"order": 1042}', f'{{"id": {LONG_ID}}}', parent=root, at=1)
    trace.tool("refund", '{"order": 1042}', parent=root, at=2, error="The bank is closed")
    helper = trace.agent("writer", parent=root, at=3)
    trace.chat("Write an apology.", "I am sorry.", parent=helper, at=3)
    return trace


def saved(api, path, **capture):
    reply = api.post(f"/api/{path}/scenario", json=capture)
    assert reply.status_code == 201, reply.text
    return reply.json()


def drafted(api, path):
    return api.get(f"/api/{path}/scenario").raise_for_status().json()


def test_a_trace_becomes_a_scenario_with_nothing_but_its_id(any_api):
    send(any_api, trace := refund_trace())
    any_api.post(f"/api/traces/{trace.id}/scores", json={"name": "note", "comment": "Say when it will be paid."})
    first = saved(any_api, f"traces/{trace.id}")
    suite = f"/api/evaluations/{first['evaluation']['id']}"
    (scenario,) = any_api.get(f"{suite}/scenarios").json()["scenarios"]
    assert (first["evaluation"]["name"], any_api.get(suite).json()["evaluation"]["run_count"]) == (
        "Saved from traces",
        0,
    )
    assert (scenario["prompt"], scenario["history"]) == ("Refund 1042!", EARLIER)
    assert (scenario["expectations"]["tools"], scenario["notes"]) == (["find", "refund"], "Say when it will be paid.")
    assert scenario["stubs"] == [
        {"tool": "find", "arguments": {"order": 1042}, "result": {"id": LONG_ID}, "error": None, "fallback": False},
        {
            "tool": "refund",
            "arguments": {"order": 1042},
            "result": None,
            "error": "The bank is closed",
            "fallback": True,
        },
    ]
    assert drafted(any_api, f"traces/{trace.id}")["needs_target"]

    again = saved(any_api, f"messages/{trace.id}:3", notes="", expectations={"contains": ["no"]}, without_stubs=[1])
    (scenario,) = any_api.get(f"{suite}/scenarios").json()["scenarios"]
    assert (again["replaced"], again["evaluation"]) == (True, first["evaluation"])
    assert (scenario["notes"], scenario["expectations"]["contains"], len(scenario["stubs"])) == (None, ["no"], 1)
    earlier = saved(any_api, f"messages/{trace.id}:2", evaluation_name="Greetings")
    assert (earlier["scenario"]["prompt"], earlier["scenario"]["stubs"]) == ("Hi", [])
    assert earlier["evaluation"]["name"] == "Greetings"


def test_the_history_comes_from_earlier_traces_when_a_trace_has_none(api):
    thread = {"gen_ai.conversation.id": "thread"}
    send(api, simple("Hi", "Hello", ago=60, attributes=thread), later := simple("退款", "好的", attributes=thread))
    scenario = drafted(api, f"traces/{later.id}")["scenario"]
    assert (scenario["prompt"], scenario["history"], scenario["key"][:9]) == ("退款", EARLIER, "scenario_")


def test_what_cannot_be_saved_says_why_and_leaves_nothing(api):
    silent, huge = simple(None, None), simple("word " * 20_000)
    send(api, silent, huge)
    sampling = new_suite(api, new_agent(api), []).rpartition("/")[2]
    for trace, capture, said in (
        (silent, {}, "no prompt to save"),
        (huge, {}, "65,535"),
        (huge, {"prompt": " "}, "Give a prompt"),
        (huge, {"prompt": "Hi", "evaluation_id": sampling}, "samples recorded answers"),
    ):
        reply = api.post(f"/api/traces/{trace.id}/scenario", json=capture)
        assert (reply.status_code, said in reply.json()["error"]) == (422, True), reply.text
    assert api.get("/api/evaluations").json()["total"] == 1


def test_a_turn_with_a_question_and_an_approval_replays_without_a_person_or_a_side_effect(hosted, model):
    http, refunds = hosted(auth=lambda request: "someone"), []

    @http.console.tool(approval=True)
    def refund(order: int) -> str:
        """Refund an order."""
        refunds.append(order)
        return "Order 1042 is refunded in full, and the money is on its way."

    connect(http, model)
    agent = new_agent(http, tools=["refund", "ask"])
    conversation = http.post(f"/api/agents/{agent['id']}/conversations", json={}).json()["conversation"]["id"]
    model.script = lambda _: Reply("Hello")
    run(http, agent, "Hi", context_id=conversation)
    model.script = calling(("ask_user", {"question": "Which order?"}), ("refund", {"order": 1042}))
    paused = run(http, agent, "Refund my order", context_id=conversation)
    for request in paused["input_requests"]:
        answer(http, request, True if request["kind"] == "confirm" else "1042").raise_for_status()
    assert settled(http, paused)["status"] == "complete"

    last = http.get(f"/api/interactions/{conversation}").json()["interaction"]["messages"][-1]
    captured = saved(http, f"messages/{last['id']}")
    scenario = captured["scenario"]
    assert (scenario["history"], scenario["answers"], scenario["approvals"]) == (EARLIER, ["1042"], {"refund": True})
    assert drafted(http, f"traces/{paused['trace_id']}")["scenario"] == scenario
    (result,) = finished(http, start_suite(http, f"/api/evaluations/{captured['evaluation']['id']}"))["results"]
    assert (result["status"], result["answer"], refunds) == ("passed", last["content"], [1042])
