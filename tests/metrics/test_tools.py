import json
import threading
from datetime import UTC, datetime

from pydantic_ai import Agent

from pilothouse import LocalOnly
from pilothouse.traces.store.sql import Sql
from tests.support import spans
from tests.support.agents import connect, new_agent
from tests.support.processes import wait_for
from tests.support.tools import call_all

LOOKUP = {"name": "lookup", "description": "Finds an order.", "parameters": {"properties": {"id": {"type": "integer"}}}}


def reported(ago=30, agent="desk", tool="lookup", error=None, ran=True, attributes=None):
    """A model is offered two tools and asks for one."""
    trace = spans.Trace(ago)
    root = trace.agent(agent, took=3)
    asking = [
        {"role": "assistant", "parts": [{"type": "tool_call", "id": "c1", "name": tool, "arguments": {"id": ago}}]}
    ]
    offered = {"gen_ai.tool.definitions": json.dumps([{"type": "function", "function": LOOKUP}, {"name": "never"}])}
    trace.chat("Where?", asking, attributes=offered, parent=root)
    if ran:
        span = trace.tool(tool, json.dumps({"id": ago}), "ok", "c1", parent=root, at=1, took=0.2, error=error)
        span["attributes"] += spans.key_values(attributes or {})
    return trace


def tools(api, **params):
    return {row["name"]: row for row in api.get("/api/tools", params=params).raise_for_status().json()["tools"]}


def test_a_call_counts_once_however_many_tell_of_it(any_api):
    failed, newest = reported(600, error="No such order"), reported(20, agent="till")
    spans.send(any_api, failed, reported(300, ran=False), newest, reported(3 * 86_400), reported(9 * 86_400))
    rows = tools(any_api, hours=24)
    assert list(rows) == ["lookup", "never"]
    expected = {
        "calls": 3,
        "traced_calls": 2,
        "requested": 3,
        "errors": 1,
        "error_rate": 33.33,
        "avg_duration_ms": 200,
        "origin": "agent",
        "agents": ["desk", "till"],
        "description": LOOKUP["description"],
        "parameters": LOOKUP["parameters"],
        "detected_from": ["offered", "traced", "requested"],
        "sample_arguments": {"id": 20},
        "last_error": "No such order",
        "last_error_trace_id": failed.id,
        "first_seen": spans.read(any_api, failed)["timestamp"],
        "last_seen": spans.read(any_api, newest)["timestamp"],
    }
    assert {name: rows["lookup"][name] for name in expected} == expected
    assert (rows["never"]["unused"], rows["never"]["declared"]) == (True, True)
    assert [tools(any_api, **window)["lookup"]["calls"] for window in ({}, {"hours": 99_999})] == [4, 5]
    assert spans.listed(any_api, failed_tool="lookup") == [failed.id]
    any_api.delete(f"/api/traces/{failed.id}").raise_for_status()
    assert tools(any_api)["lookup"]["last_error"] is None


def test_a_busy_tool_s_first_and_last_trace_are_exact_and_follow_a_deletion(any_api):
    traces = [reported(ago) for ago in range(3000, 0, -100)]
    spans.send(any_api, *traces[10:20])
    tools(any_api)
    spans.send(any_api, *traces)
    spans.send(any_api, reported(4000), reported(5), resource={"pilothouse.source": "evaluation"})
    for first, last in ((traces[0], traces[-1]), (traces[1], traces[-2])):
        row = tools(any_api)["lookup"]
        assert [row["first_seen"], row["last_seen"]] == [
            spans.read(any_api, each)["timestamp"] for each in (first, last)
        ]
        any_api.delete("/api/traces", params={"trace_id": [first.id, last.id]}).raise_for_status()


def test_more_tools_and_agents_take_no_more_queries(hosted, monkeypatch):
    http, execute, statements, counts = hosted(auth=LocalOnly()), Sql._execute, [], []

    def noted(sql, statement, parameters):
        if threading.current_thread().name.startswith("AnyIO"):  # A request's.
            statements.append(statement)
        return execute(sql, statement, parameters)

    monkeypatch.setattr(Sql, "_execute", noted)
    tools(http)
    for names in (["one"], [f"other-{number}" for number in range(12)]):
        spans.send(http, *(reported(agent=agent, tool=name, error="No") for name in names for agent in (name, "desk")))
        desk = wait_for(lambda: http.get("/api/agents?q=desk").json()["agents"])[0]
        statements.clear()
        assert tools(http)[names[-1]]["last_error"] == "No"
        http.get(f"/api/agents/{desk['id']}/tool_roster").raise_for_status()
        counts.append(len(statements))
    assert counts[0] >= counts[1] > 0


def test_a_native_trace_may_list_parameters_by_name_and_name_its_server(api):
    offered = {"prompt.input.tools": json.dumps([{"name": "crm_find", "parameters": ["id", "name"]}])}
    named = {"tool.name": "crm_find", "tool.server": "crm", "tool.base_name": "find"}
    sent = [{"type": "prompt", "attributes": offered}, {"type": "tool", "attributes": named}]
    trace = {"trace_id": "native-1", "timestamp": datetime.now(UTC).isoformat(), "spans": sent}
    assert api.post("/api/traces", json={"traces": [trace]}).content == b""
    row = tools(api)["crm_find"]
    assert (row["mcp_server"], row["base_name"], list(row["parameters"]["properties"])) == (
        "crm",
        "find",
        ["id", "name"],
    )


def test_origins_filters_and_servers(api):
    named = reported(tool="find", attributes={"mcp.server": "crm"})
    spans.send(api, named, *(reported(tool=name) for name in ("mcp__crm__add", "calculate", "git_log", "own")))
    new_agent(api, "Planner", tools=["memory"], mcp_servers=["memory", {"key": "wiki", "tools": ["page"]}])
    rows = tools(api)
    assert {
        name: (row["origin"], row["mcp_server"], row["base_name"]) for name, row in rows.items() if row["calls"]
    } == {
        "find": ("mcp", "crm", "find"),
        "mcp__crm__add": ("mcp", "crm", "add"),
        "calculate": ("builtin", None, "calculate"),
        "git_log": ("mcp", "git", "git_log"),
        "own": ("agent", None, "own"),
    }
    assert (rows["save_memory"]["configured_by"], rows["page"]["mcp_server"]) == (["Planner"], "wiki")
    assert list(tools(api, server="crm")) == ["find", "mcp__crm__add"]
    assert list(tools(api, origin="builtin", q="NOTES")) == ["recall_memory"]
    listed = api.get("/api/mcp_servers").json()
    statuses = {row["key"]: row["status"] for row in listed["servers"]}
    assert [statuses[key] for key in ("crm", "git", "memory", "wiki", "slack")] == [
        *["active"] * 2,
        *["configured"] * 2,
        "available",
    ]
    page = api.get("/api/mcp_servers/crm").json()
    assert (page["server"]["calls"], page["server"]["known"], len(page["tools"])) == (2, False, 2)


def test_a_key_that_reads_no_traces_sees_none_of_their_content(api):
    spans.send(api, reported(error="No such order"))
    key = api.post("/api/api_keys", json={"name": "runs", "scopes": ["runs:read"]}).json()["api_key"]["token"]
    with api.server.client(key) as limited:
        row = tools(limited)["lookup"]
    assert (row["errors"], row["sample_arguments"], row["last_error"]) == (1, None, None)


def test_the_roster_has_the_agent_s_own_figures(any_api, model):
    api = any_api
    connect(api, model)
    agent = new_agent(api, "Desk", tools=["memory", "code"])
    calls = [("save_memory", {"content": "Tea"}), ("recall_memory", {}), ("calculate", {"expression": "1/0"})]
    call_all(api, model, agent, *calls)
    spans.send(api, reported(agent="Desk", tool="calculate"))
    wait_for(lambda: tools(api)["calculate"]["traced_calls"] == 2)
    roster = api.get(f"/api/agents/{agent['id']}/tool_roster").json()
    rows = {row["key"]: row for row in roster["tools"]}
    assert {key: (row["calls"], row["errors"]) for key, row in rows.items() if row["enabled"]} == {
        "memory": (2, 0),
        "code": (1, 1),
    }
    assert rows["memory"]["approval_names"] == ["save_memory", "recall_memory"]
    assert (roster["usage_available"], rows["memory"]["source"], rows["fetch"]["editable"]) == (True, "dashboard", True)
    assert [row["key"] for row in api.get("/api/tool_roster").json()["tools"]] == list(rows)
    # A run's stored results still count once its trace is gone.
    api.delete(f"/api/traces/{spans.listed(api, tool='save_memory')[0]}").raise_for_status()
    row = tools(api)["save_memory"]
    assert (row["calls"], row["traced_calls"], row["results"], row["agents"]) == (1, 0, 1, ["Desk"])


def test_an_observed_agent_s_roster_is_what_its_traces_show(api):
    spans.send(api, reported())
    (agent,) = wait_for(lambda: api.get("/api/agents").json()["agents"])
    rows = [row for row in api.get(f"/api/agents/{agent['id']}/tool_roster").json()["tools"] if row["enabled"]]
    assert [(row["key"], row["source"], row["editable"], row["calls"], row["description"]) for row in rows] == [
        ("lookup", "agent_defined", False, 1, LOOKUP["description"]),
        ("never", "agent_defined", False, 0, None),
    ]


def test_the_roster_of_a_declared_agent_locks_what_its_code_says(hosted):
    http = hosted(auth=LocalOnly())

    @http.console.tool(approval=True)
    def refund(order_id: int) -> str:
        """Refund an order."""

    def search(order_id: int) -> str:
        """Find an invoice."""

    http.console.add_agent("Desk", model="openai:stand-in", tools=[refund, "code"])
    http.console.add_agent("Billing", Agent("test", tools=[search]))
    having = {name: row["configured_by"] for name, row in tools(http).items()}
    assert having == {"refund": ["Desk"], "calculate": ["Desk"], "search": ["Billing"]}
    enabled = {
        (agent["name"], row["key"]): (row["kind"], row["editable"], row["approval_locked"])
        for agent in http.get("/api/agents").json()["agents"]
        for row in http.get(f"/api/agents/{agent['id']}/tool_roster").json()["tools"]
        if row["enabled"]
    }
    assert enabled == {
        ("Desk", "code"): ("capability", False, False),
        ("Desk", "refund"): ("function", False, True),
        ("Billing", "search"): ("own", False, False),
    }
