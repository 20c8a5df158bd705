"""The calls that a fix prompt names are taken out of it, and made as they stand."""

import json
import re

from tests.support.agents import connect, new_agent
from tests.support.facade import call
from tests.support.model_server import Reply
from tests.support.replays import finished, new_suite, start_suite
from tests.support.suites import publish, read, result


def calls_in(http, run):
    brief = read(http, f"{run}/fix_prompt", item=0)["markdown"]
    return {name: json.loads(given) for name, _, given in re.findall(r"`(\w+)` with (`+) ?(\{.*?\}) ?\2(?!`)", brief)}


def test_its_calls_prove_a_fix(api, model):
    connect(api, model)
    model.script = lambda prompt: Reply("By card." if prompt.body["model"] == "gpt-4o" else "Somehow.")
    agent = new_agent(api, model="gpt-4o-mini", tools=["browser"])
    failing = [{"key": key, "prompt": "How do I pay?", "contains": ["card"]} for key in ('pay, `"now"`', "gone")]
    suite = new_suite(api, agent, [*failing, {"key": "fine", "prompt": "Hello"}])
    assert api.post(f"{suite}/run").json()["code"] == "side_effects"
    finished(api, run := start_suite(api, suite, stubbed_tools=["browser"]))
    api.delete(f"{suite}/scenarios/{read(api, f'{suite}/scenarios')['scenarios'][1]['id']}").raise_for_status()

    calls = calls_in(api, run)
    assert [*calls] == ["traces_get", "agents_get", "evaluations_run", "evaluation_runs_get", "evaluation_runs_compare"]
    call(api, "agents_update", **calls["agents_get"], model="gpt-4o")
    for _ in range(2):
        trace, _, _, failures, comparison = (call(api, name, **given) for name, given in calls.items())
        assert "Somehow." in json.dumps(trace)
        assert (failures["run"]["status"], failures["run"]["results"]) == ("complete", [])
        assert [each["scenario_key"] for each in comparison["fixed"]] == ['pay, `"now"`']


def test_it_names_no_run_that_the_console_would_refuse(api):
    _, run = publish(api, [result("pay", status="failed", fault="missing_content", trace_id="f" * 32)])
    calls = calls_in(api, run)
    publish(api, [result("pay")])
    assert [*calls] == ["evaluation_runs_get", "evaluation_runs_compare"]
    _, comparison = (call(api, name, **given) for name, given in calls.items())
    assert [each["scenario_key"] for each in comparison["fixed"]] == ["pay"]
