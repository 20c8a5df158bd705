import pytest
from sqlalchemy import Engine, event

from pilothouse import LocalOnly
from pilothouse.traces.store.sql import Sql
from tests.support.agents import connect, new_agent, run
from tests.support.processes import wait_for
from tests.support.spans import metrics, send, simple

DAY = 86_400


def cards(api, **params):
    return {card["name"]: card for card in api.get("/api/agents", params=params).raise_for_status().json()["agents"]}


def registered(api, count):
    return wait_for(lambda: len(found := cards(api)) == count and found)


def runs_of(api, agent, **params):
    return api.get(f"/api/agents/{agent['id']}/runs", params=params).raise_for_status().json()


def reported(agent, **options):
    return simple(agent="Anything", attributes={"platform.agent_id": agent["id"]}, **options)


def test_a_scorecard_adds_up_thirty_days_of_live_traces(any_api):
    idle = new_agent(any_api, "Idle")
    send(any_api, simple(took=1), simple(took=2, ago=28 * DAY), simple(took=6, error="Boom"), simple(ago=31 * DAY))
    send(any_api, simple(attributes={"pilothouse.source": "evaluation"}), simple(agent="rare", model="homemade"))
    found = registered(any_api, 3)
    stats = found["desk"]["stats"]
    assert [stats[key] for key in ("runs", "success_rate", "avg_duration_ms", "tokens")] == [3, 66.67, 3000, 330]
    assert stats["cost"] == pytest.approx(3 * (100 * 2.5 + 10 * 10) / 1e6)
    assert (stats["run_sources"], stats["eval_score"]) == ({"platform": 0, "telemetry": 3}, None)
    assert (found["rare"]["stats"]["tokens"], found["rare"]["stats"]["cost"]) == (110, None)
    assert [found[idle["name"]]["stats"][key] for key in ("runs", "success_rate", "last_run_at")] == [0, None, None]

    figures = any_api.get(f"/api/agents/{found['desk']['id']}/analytics").json()
    assert (figures["summary"]["total_runs"], figures["status_breakdown"]) == (3, {"complete": 2, "failed": 1})
    assert (len(figures["runs_by_day"]), sum(day["tokens"] for day in figures["runs_by_day"])) == (30, 330)
    assert [each["error"] for each in figures["recent_errors"]] == ["Boom"]
    longer = any_api.get(f"/api/agents/{found['desk']['id']}/analytics", params={"days": 90}).json()
    assert longer["summary"]["total_runs"] == 4


def test_each_trace_counts_for_one_agent(any_api):
    first, second = new_agent(any_api, "First"), new_agent(any_api, "Second")
    with_action = [simple(attributes={"agent.action": "renew"}) for _ in range(2)]
    send(any_api, simple(), *with_action, *(reported(first) for _ in range(3)), *(reported(second) for _ in range(4)))
    found = registered(any_api, 4)
    expected = {"desk": 1, "desk.renew": 2, "First": 3, "Second": 4}
    assert {name: card["stats"]["runs"] for name, card in found.items()} == expected
    assert {name: len(runs_of(any_api, card)["runs"]) for name, card in found.items()} == expected


def test_cards_are_sorted_and_filtered(api):
    busy, slow = new_agent(api, "Busy", status="active"), new_agent(api, "Slow", description="Große Fragen")
    dear, wordy = new_agent(api, "Dear", provider="anthropic"), new_agent(api, "Wordy")
    send(api, reported(busy), reported(busy), reported(slow, took=9), reported(dear, tokens=(5000, 1)))
    send(api, reported(wordy, model="gpt-4o-mini", tokens=(9000, 1)))
    leaders = {sort: next(iter(cards(api, sort=sort))) for sort in api.get("/api/agents").json()["meta"]["sorts"]}
    assert leaders == {"recent": "Wordy", "popular": "Busy", "longest": "Slow", "cost": "Dear", "tokens": "Wordy"}
    filters = [{"status": "active"}, {"provider": "anthropic"}, {"q": "fragen GROSSE"}, {"q": "%"}]
    assert [list(cards(api, **wanted)) for wanted in filters] == [["Busy"], ["Dear"], ["Slow"], []]


def test_runs_and_reported_traces_make_one_list_and_a_run_counts_once(any_api, model):
    connect(any_api, model)
    agent = new_agent(any_api)
    own = run(any_api, agent)
    wait_for(lambda: any_api.get(f"/api/traces/{own['trace_id']}").is_success)
    older, oldest = reported(agent, ago=120, took=50), reported(agent, ago=7200, tokens=(9000, 1), error="Boom")
    send(any_api, older, oldest)
    a, b, c = own["id"], f"trace-{older.id}", f"trace-{oldest.id}"

    def ids(**params):
        return [row["id"] for row in runs_of(any_api, agent, **params)["runs"]]

    assert (ids(), ids(per_page=2, page=2), ids(page=9)) == ([a, b, c], [c], [])
    assert [ids(sort=sort)[0] for sort in ("longest", "tokens", "cost")] == [b, c, c]
    assert (ids(source="dashboard"), ids(source="reported"), ids(minutes=60)) == ([a], [b, c], [a, b])
    assert (ids(status="failed"), ids(status="complete"), ids(status="cancelled")) == ([c], [a, b], [])
    assert (ids(since="2020-01-01"), ids(through="2020-01-01"), ids(since="8000-01-01")) == ([a, b, c], [], [])
    filters = [{}, {"status": "failed"}, {"status": "complete"}, {"minutes": 60}, {"source": "reported"}]
    assert [runs_of(any_api, agent, per_page=1, **each)["meta"]["total"] for each in filters] == [3, 1, 2, 2, 2]

    stats = cards(any_api)["Helper"]["stats"]
    assert (stats["run_sources"], stats["tokens"]) == ({"platform": 1, "telemetry": 2}, own["total_tokens"] + 9111)
    assert (stats["last_run_at"], list(cards(any_api))) == (own["created_at"], ["Helper"])
    days = any_api.get(f"/api/agents/{agent['id']}/analytics").json()["runs_by_day"]
    assert (sum(day["count"] for day in days), sum(day["failed"] for day in days)) == (3, 1)

    for scope, seen in (("traces:read", [b, c]), ("runs:read", [a])):
        key = any_api.post("/api/api_keys", json={"name": scope, "scopes": [scope]}).json()["api_key"]["token"]
        page = any_api.get(f"/api/agents/{agent['id']}", headers={"Authorization": f"Bearer {key}"}).json()
        assert [row["id"] for row in page["recent_runs"]] == seen


def test_more_rows_take_no_more_queries(hosted, monkeypatch):
    http, statements = hosted(auth=LocalOnly()), []
    read_rows = Sql.rows
    monkeypatch.setattr(
        Sql, "rows", lambda sql, text, *values: statements.append(text) or read_rows(sql, text, *values)
    )

    def note(_connection, _cursor, text, *_):
        statements.append(text)

    def queries(agent):
        paths = ["/api/agents", *(f"/api/agents/{agent['id']}{end}" for end in ("", "/runs", "/analytics"))]
        for _ in range(2):  # The first round loads what is kept in memory.
            statements.clear()
            for path in paths:
                http.get(path).raise_for_status()
        return sum(any(table in text for table in ("_agents", "agent_", "summaries", "labels")) for text in statements)

    event.listen(Engine, "before_cursor_execute", note)
    try:
        counts = []
        for many in (1, 10):
            agents = [new_agent(http) for _ in range(many)]
            send(http, *(reported(agents[0]) for _ in range(many)))
            wait_for(lambda url=f"/api/agents/{agents[0]['id']}": http.get(url).json()["agent"]["last_observed_at"])
            counts.append(queries(agents[0]))
    finally:
        event.remove(Engine, "before_cursor_execute", note)
    assert counts[0] == counts[1] > 0


def test_the_three_newest_versions_are_deploys(any_api):
    agent = new_agent(any_api, "Support")
    for fields in ({"instructions": "Be brief."}, {"model": "o3"}):
        any_api.patch(f"/api/agents/{agent['id']}", json={"agent": fields})
    new_agent(any_api, "Other")
    send(any_api, simple(agent="Other", attributes={"platform.agent_id": "x"}))

    def labels(**params):
        return [marker["label"] for marker in metrics(any_api, **params)["markers"]]

    assert labels() == ["instructions v2 · Support", "v3 · Support", "v1 · Other"]
    assert labels(agent="Support") == ["v1 · Support", "instructions v2 · Support", "v3 · Support"]
    assert (labels(service="shop"), labels(service="elsewhere")) == (["v1 · Other"], [])
    assert metrics(any_api)["markers"][-1]["bucket"] >= 94
