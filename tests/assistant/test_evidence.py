"""The cards, and what the model is not shown."""

import json

from tests.assistant.asking import ask, codes, id_in, sent, told
from tests.support.agents import connect, new_agent, run
from tests.support.model_server import Reply, in_turn
from tests.support.spans import Trace, send, simple, turn
from tests.support.suites import new_suite, publish, result, run_suite

SECRET = "hunter2-opaque"
RAISED = f'OperationalError: login "shop" with password {SECRET} was refused'


def test_cards_come_from_what_was_read_and_disclose_weak_checks(api, model):
    connect(api, model)
    agent, model.script = new_agent(api), in_turn(Reply("It left the depot today, and it arrives on Friday."))
    weak = new_suite(api, agent, "Where is it?", name="Weak")
    strict = new_suite(api, agent, "Where? | contains: depot | key: a\nWho? | contains: Ada | key: b", trials=2)
    run_suite(api, weak)
    base, latest = run_suite(api, strict), run_suite(api, strict)

    answer = ask(api, model, ("evaluations_list", {}), ("evaluation_runs_get", {"evaluation_id": id_in(strict)}))
    whole, failed = answer["cards"]
    page = f"/evaluations/{id_in(strict)}"
    assert (whole["path"], whole["status"]) == (f"{page}?run={latest['id']}", "failed")
    assert whole["facts"][0] == {"label": "Passed", "value": "2/4 · 50%"}
    assert codes(whole) == {"no_judge", "no_revision"}
    assert (failed["path"], failed["excerpt"]) == (f"{whole['path']}&scenario=b", "The answer lacks “Ada”.")
    assert answer["turn"]["references"] == [whole["reference"], failed["reference"]]
    assert "do not show that today’s code works" in answer["limitations"][0]

    compared = ask(api, model, ("evaluation_runs_compare", {"evaluation_id": id_in(strict)}))["cards"][0]
    assert compared["path"] == f"{page}/compare?run={latest['id']}&base={base['id']}"

    api.patch(f"/api/agents/{agent['id']}", json={"agent": {"instructions": "Be brief."}}).raise_for_status()
    [card] = ask(api, model, ("evaluations_get", {"evaluation_id": id_in(weak)}))["cards"]
    assert card["status"] == "passed"
    assert codes(card) >= {"shape_only", "no_expectations", "no_judge", "single_trial", "stale_version"}
    assert told(model)[0]["disclosures"][0]["limits"] == [each["message"] for each in card["disclosures"]]

    assert ask(api, model, said=f"All passed: see [the run]({page}).")["cards"] == []


def test_traces_and_metrics_have_cards(api, model):
    trace = simple("Where is my order?", error="Timed out")
    send(api, trace)
    search = ("traces_search", {"status": "error", "since_minutes": 5})
    answer = ask(api, model, search, ("traces_get", {"trace_id": trace.id[:8]}), ("metrics_get", {"hours": 3}))
    paths = [card["path"] for card in answer["cards"]]
    assert paths == ["/traces?status=error&minutes=5", f"/traces/{trace.id}", "/metrics?hours=3"]
    assert answer["cards"][2]["facts"][1] == {"label": "Errors", "value": "1 · 100.0%"}


def test_a_results_exception_is_withheld(api, model):
    def diagnosis(fault, **evidence):
        summary = f"It broke at {RAISED[30:]}"
        return {"fault": fault, "summary": summary, "recommendation": f"Change {SECRET}.", "evidence": evidence}

    call = {"name": "look_up", "error": True, "detail": RAISED}
    raised = result("a", status="errored", fault="run_error", error=RAISED, diagnosis=diagnosis("run_error"))
    tool = result("b", status="failed", fault="tool_error", tool_calls=[call], answer=f"Sorry: {RAISED}")
    tool["diagnosis"] = diagnosis("tool_error", tools=["look_up"], detail=RAISED)
    suite, report = publish(api, [raised, tool, result("c")])
    assert SECRET in api.get(report).text

    ids = {"evaluation_id": id_in(suite)}
    answer = ask(api, model, ("evaluation_runs_get", ids | {"scenario_key": "c"}), ("evaluation_runs_get", ids))
    assert SECRET not in sent(model) + json.dumps(answer)
    shown = told(model)[1]["recorded"]["run"]["results"]
    assert [each["fault"] for each in shown] == ["run_error", "tool_error", None]
    assert (shown[1]["answer"], shown[1]["tool_calls"][0]["name"]) == ("Sorry: [withheld]", "look_up")
    assert codes(answer["cards"][0]) >= {"published", "unrecorded_version"}
    assert any("Raw exceptions were withheld" in each for each in answer["limitations"])


def test_a_traces_exception_is_withheld_however_it_is_read(api, model):
    trace = Trace()
    root = trace.agent(error=f"Gave up, {SECRET}", took=4)
    asks = {"role": "assistant", "parts": [{"type": "tool_call", "id": "c1", "name": "lookup", "arguments": {}}]}
    gets = {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": f"{SECRET} failed"}]}
    trace.chat("Find it", [asks], parent=root)
    event = ("exception", {"exception.message": RAISED, "exception.stacktrace": f"connect({SECRET!r})"})
    trace.tool(result=f"{SECRET} failed", call_id="c1", parent=root, at=1, error=RAISED, events=[event])
    trace.chat([turn("user", "Find it"), asks, gets], f"It said: {RAISED}", parent=root, at=2)
    send(api, trace)

    whole = {"trace_id": trace.id}
    parts = ["error", "tool_calls.0.error", "tool_calls.0.result", "messages", "messages.2.content", "failed_spans"]
    reads = [whole, *(whole | {"part": part} for part in parts)]
    for span in trace.spans:
        reads += [whole | {"span_id": span["spanId"], "part": part} for part in (None, "events", "attributes")]
    # Each alone, so that none relies on what another showed.
    for call in [("traces_search", {}), *(("traces_get", each) for each in reads)]:
        ask(api, model, call)
        assert "recorded" in told(model)[0], (call, told(model))
        assert SECRET not in sent(model), call
    ask(api, model, ("traces_get", whole))
    shown = told(model)[0]["recorded"]["trace"]
    assert (shown["error_class"], shown["messages"][0]["content"]) == ("other", "Find it")
    assert shown["messages"][-1]["content"] == "It said: [withheld]"


def test_a_runs_exception_is_withheld(api, model):
    connect(api, model)
    model.script = in_turn(Reply(RAISED, status=400))
    failed = run(api, new_agent(api))
    assert SECRET in failed["error"]
    ask(api, model, *(("agent_runs_get", {"run_id": failed["id"], "part": each}) for each in (None, "error", "logs")))
    assert told(model)[0]["recorded"]["run"]["error_code"] == "request_rejected"
    assert SECRET not in sent(model)
