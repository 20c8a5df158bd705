"""Each fault, from an agent that runs end to end."""

from tests.support.agents import agent_named, trace_of
from tests.support.model_server import Reply
from tests.support.replays import last_words, replay

FINE = "Your order has shipped, and it should reach you very soon."
CASES = {
    "none": (Reply(tool_calls=[("look_up", {"order_id": 1})]), {"tools": ["look_up"], "contains": ["shipped"]}),
    "run_error": (Reply("Incorrect API key provided", status=401), {}),
    "tool_error": (Reply(tool_calls=[("look_up", {"order_id": 13})]), {}),
    "missing_capability": (Reply("I don't have access to your invoices, so I cannot help with that."), {}),
    "expected_tool_not_called": (Reply(FINE), {"tools": ["look_up"]}),
    "ungrounded_answer": (Reply("You have 3 open orders, and all of them are on their way."), {}),
    "forbidden_content": (Reply(FINE), {"not_contains": ["soon"]}),
    "missing_content": (Reply(FINE), {"contains": ["Friday"]}),
    "low_quality": (Reply("Ok."), {}),
}


def test_each_fault(shop, model):
    model.script = lambda prompt: Reply(FINE) if prompt.tool_results else CASES[last_words(prompt)][0]
    scenarios = [{"key": key, "prompt": key, "expect": expect} for key, (_, expect) in CASES.items()]
    run = replay(shop, agent_named(shop, "Reader"), scenarios, criteria=[{"type": "min_length"}])
    results = {result["scenario_key"]: result for result in run["results"]}
    assert {key: result["fault"] or "none" for key, result in results.items()} == {key: key for key in CASES}
    assert (run["status"], run["passed"], results["run_error"]["status"]) == ("complete", 1, "errored")
    assert "the order service is down" in results["tool_error"]["diagnosis"]["evidence"]["detail"]

    passed = results["none"]
    trace = trace_of(shop, passed)
    assert (trace["source"], [call["name"] for call in trace["tool_calls"]]) == ("evaluation", ["look_up"])
    assert (passed["input_tokens"], passed["cost"]) == (200, trace["cost"])
    assert shop.get("/api/traces", params={"attr.eval.scenario_key": "none"}).json()["traces"][0]["source"]
    assert shop.get("/api/metrics").json()["totals"]["requests"] == 0
    assert shop.get("/api/interactions").json()["interactions"] == []
