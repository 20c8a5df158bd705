"""Calls every tool as nobody, with a revoked key, as another tenant, with too few scopes and with no permission."""

import json
import re
from typing import NamedTuple

import jsonschema

from pilothouse.access.grants import ACTIONS, SCOPES
from tests.app.routes import EDIT, EITHER_READ, EVALS, MARK, READ, READ_EVALS, RUN, RUNS, fill
from tests.app.test_every_route import holdings, missing
from tests.support.facade import attempt, key_with, list_tools, refusal, rpc


class Tool(NamedTuple):
    scopes: str
    arguments: dict
    # Each is needed. A read needs none.
    actions: tuple = ()
    # The code with which it refuses, where it needs more than the tests can store.
    refuses: str | None = None

    def given(self, ids):
        return {name: each.format(**ids) if isinstance(each, str) else each for name, each in self.arguments.items()}

    @property
    def names_a_record(self):
        return any("{" in str(each) for each in self.arguments.values())


AGENT, SUITE = {"agent": "{agent}"}, {"evaluation_id": "{evaluation}"}
SUITE_RUN, SCENARIOS = SUITE | {"run_id": "{evaluation_run}"}, ("replace_scenarios",)
TOOLS = {
    "evaluations_list": Tool(READ_EVALS, {}),
    "evaluations_get": Tool(READ_EVALS, SUITE),
    "evaluation_runs_get": Tool(READ_EVALS, SUITE_RUN),
    "evaluation_runs_compare": Tool(READ_EVALS, SUITE_RUN | {"base_run_id": "{evaluation_run}"}),
    "catalogs_list": Tool(READ_EVALS, {}),
    "projects_list": Tool(READ_EVALS, {}),
    "projects_run_evaluation": Tool(EVALS, {"project_id": "{project}"}, ("edit_evaluations",), "no_evaluation"),
    "sandboxes_list": Tool(RUNS, {}),
    "traces_search": Tool(READ, {}),
    "traces_get": Tool(READ, {"trace_id": "{trace}"}),
    "metrics_get": Tool(READ, {}),
    "alerts_list": Tool(READ, {}),
    "agents_list": Tool(EITHER_READ, {}),
    "agents_get": Tool(EITHER_READ, AGENT),
    "agents_versions": Tool(EITHER_READ, AGENT),
    "agent_runs_get": Tool(RUNS, {"run_id": "{run}"}),
    "input_requests_list": Tool(RUNS, {}),
    "input_requests_answer": Tool(RUN, {"input_request_id": "{request}", "answer": "Yes"}, ("answer_input_request",)),
    "evaluations_create": Tool(
        EVALS, AGENT | {"name": "New", "scenarios_text": "Hi"}, ("edit_evaluations", *SCENARIOS)
    ),
    "scenarios_merge": Tool(EVALS, SUITE | {"scenarios_text": "Hello"}, SCENARIOS),
    "scenarios_save_trace": Tool(EVALS, SUITE | {"trace_id": "{trace}"}, SCENARIOS),
    "explorations_submit": Tool(EVALS, SUITE | {"candidates": [{"prompt": "Hi"}]}, ("edit_evaluations",)),
    "evaluations_run": Tool(EVALS, SUITE, ("edit_evaluations", "run_agents")),
    "catalog_set_run": Tool(
        EVALS,
        AGENT | {"catalog": MARK, "product": MARK, "set": "default"},
        (*SCENARIOS, "run_agents"),
    ),
    "catalogs_import": Tool(EVALS, {"document": "catalog: new\nproducts: []"}, SCENARIOS),
    "agents_update": Tool(EDIT, AGENT | {"instructions": "Changed"}, ("edit_agents",)),
    f"run_{MARK}": Tool(RUN, {"message": "Hi"}, ("run_agents",)),
}


def held(http, ids):
    lists = [http.get(f"/api/{path}").raise_for_status().json() for path in ("evaluations", "scenario_catalogs")]
    return holdings(http, ids) + lists


def test_every_tool_is_known_and_answers_as_its_schema_says(api, model):
    ids, listed = fill(api, model), list_tools(api)
    assert listed.keys() == TOOLS.keys()
    for name, tool in TOOLS.items():
        assert listed[name]["annotations"]["readOnlyHint"] == (not tool.actions), f"{name} must name its action"
        jsonschema.validate(tool.given(ids), listed[name]["inputSchema"])
        result = attempt(api, name, **tool.given(ids))["result"]
        assert (result["structuredContent"]["code"] if result["isError"] else None) == tool.refuses, (name, result)
        if not tool.refuses:
            jsonschema.validate(result["structuredContent"], listed[name]["outputSchema"])
        assert "no such argument" in refusal(api, name, **tool.given(ids), surprise=1).message


def test_nobody_and_a_revoked_key_get_401(api):
    key = key_with(api)
    api.delete(f"/api/api_keys/{key['id']}").raise_for_status()
    for token in (None, key["token"]):
        with api.server.client(token) as http:
            for name in TOOLS:
                message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name}}
                assert http.post("/mcp", json=message).status_code == 401, name


def test_another_tenant_sees_and_changes_nothing(any_api, new_tenant, model):
    ids, other = fill(any_api, model), new_tenant(any_api.database)
    before = held(any_api, ids)
    for name, tool in TOOLS.items():
        said = json.dumps(attempt(other, name, **tool.given(ids)))
        assert MARK not in said.lower() or MARK in tool.arguments.values(), name  # It may repeat what was asked for.
        if tool.names_a_record:
            absent = json.dumps(attempt(other, name, **tool.given(missing(ids))))
            assert re.sub(r"\d+", "", said) == re.sub(r"\d+", "", absent), name
            assert '"code": "not_found"' in said, name
    assert refusal(other, f"run_{MARK}", message="Hi") == refusal(other, "run_absent", message="Hi")
    assert rpc(other, "resources/read", uri=f"agent://{MARK}") == rpc(other, "resources/read", uri="agent://absent")
    assert MARK not in json.dumps([rpc(other, "resources/list"), rpc(other, "tools/list")])
    assert held(any_api, ids) == before


def test_a_key_is_offered_and_reaches_only_the_tools_of_its_scope(api, model):
    ids, keys = fill(api, model), {scope: key_with(api, scope)["token"] for scope in SCOPES}
    before = held(api, ids)
    for scope, key in keys.items():
        with api.server.client(key) as narrow:
            offered = {name for name, tool in TOOLS.items() if scope in tool.scopes}
            assert list_tools(narrow).keys() == offered, scope
            for name, tool in TOOLS.items():
                if name not in offered:
                    assert refusal(narrow, name, **tool.given(ids)).code == -32003, (scope, name)
                elif not tool.actions:
                    assert not attempt(narrow, name, **tool.given(ids))["result"]["isError"], (scope, name)
            assert ("result" in rpc(narrow, "resources/read", uri=f"agent://{MARK}")) == (scope in EITHER_READ)
    assert held(api, ids) == before


def test_each_write_asks_for_its_actions_and_no_read_is_refused(hosted, model):
    denied = set()
    http = hosted(
        auth=lambda request: "author",
        actor_resolver=str,
        permission_checker=lambda user, action, _: action not in denied,
    )
    ids = fill(http, model)
    http.headers["authorization"] = f"Bearer {key_with(http)['token']}"
    before = held(http, ids)
    for name, tool in TOOLS.items():
        for action in tool.actions:
            denied = {action}
            assert refusal(http, name, **tool.given(ids)).code == -32003, (name, action)
        if not tool.actions:
            denied = set(ACTIONS)
            assert not attempt(http, name, **tool.given(ids))["result"]["isError"], name
    denied = set()
    assert held(http, ids) == before
