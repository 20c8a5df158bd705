"""Suites with their runs and results, catalogs, and rules that have scored the traffic."""

import json
from typing import Any

from sqlalchemy import select

from benchmarks.everything.filling.text import Writer
from benchmarks.everything.serving import Serving
from pilothouse.core.database import DEFAULT_TENANT
from pilothouse.evaluations.models import StoredResult
from tests.support.replays import new_suite, start_suite

MODELS = ["gpt-4o-mini", "gpt-4o"]
SUITE, CATALOG = "Regressions", "long"


def scenarios(writer: Writer, count: int) -> list[dict[str, Any]]:
    """The stand-in's answers miss every third one's expectation."""
    return [
        {"key": f"s{number}", "group": f"group {number % 7}", "prompt": writer.paragraph()}
        | ({} if number % 3 else {"expect": {"contains": [writer.key()]}})
        for number in range(count)
    ]


def catalog_document(writer: Writer, key: str, agent: str, sets: int, in_first_set: int) -> str:
    sizes = enumerate([in_first_set, *[3] * (sets - 1)])
    listed = [{"key": f"set{number}", "scenarios": scenarios(writer, size)} for number, size in sizes]
    return json.dumps({"catalog": key, "products": [{"key": "desk", "agent": agent, "sets": listed}]})


def fill(serving: Serving, ids: dict[str, Any]) -> dict[str, Any]:
    return _suites(serving, ids) | _catalogs(serving, ids) | _live_rules(serving, ids)


def _suites(serving: Serving, ids: dict[str, Any]) -> dict[str, Any]:
    http, writer, scale = serving.http, serving.writer, serving.store.scale
    long = new_suite(http, {"id": ids["agent"]}, scenarios(writer, 3 * scale), name=SUITE)
    for number in range(scale):
        agent = ids["agent"] if number % 2 == 0 and number < 150 else _new_agent(serving)
        start_suite(http, new_suite(http, {"id": agent}, scenarios(writer, 2), name=writer.name()))
        start_suite(http, long, keys=[f"s{number}"])
        serving.settle()
    for _ in range(2):
        run_id = start_suite(http, long, models=MODELS).rpartition("/")[2]
        serving.settle()
    with serving.console.platform.database.read(DEFAULT_TENANT) as session:
        result = session.scalar(select(StoredResult.id).where(StoredResult.run_id == run_id))
    scenario = http.get(f"{long}/scenarios").json()["scenarios"][-1]["id"]
    return {"evaluation": long.rpartition("/")[2], "evaluation_run": run_id, "result": result, "scenario": scenario}


def _new_agent(serving: Serving) -> str:
    agent = {"name": serving.writer.name(), "provider": "openai", "model": MODELS[0]}
    return serving.post("/api/agents", agent=agent)["agent"]["id"]


def _catalogs(serving: Serving, ids: dict[str, Any]) -> dict[str, Any]:
    writer, scale, agent = serving.writer, serving.store.scale, ids["agent_slug"]
    for _ in range(min(scale, 150)):
        serving.post("/api/scenario_catalogs", document=catalog_document(writer, writer.key(), agent, 2, 3))
    document = catalog_document(writer, CATALOG, agent, 1 + scale, 2 * scale)
    (long,) = serving.post("/api/scenario_catalogs", document=document)["catalogs"]
    return {"scenario_catalog": long["id"], "scenario_set": long["products"][0]["sets"][0]["id"]}


def _live_rules(serving: Serving, ids: dict[str, Any]) -> dict[str, Any]:
    def add(**fields: Any) -> str:
        rule = {"agent_id": ids["observed_agent"], "name": serving.writer.name(), "quiet_seconds": 0, **fields}
        return serving.post("/api/live_scoring/rules", rule=rule)["rule"]["id"]

    rules = [add(sample_rate=0.3, look_back_hours=24)]
    rules += [add(sample_rate=0.05, look_back_hours=1) for _ in range(min(serving.store.scale, 90))]
    serving.settle()
    return {"live_rule": rules[0]}
