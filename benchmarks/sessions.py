"""The list of sessions at 100,000 beside the list at 1,000, in one run: `python benchmarks/sessions.py`."""

import argparse
import asyncio
import json
import os
import random
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

from facade import side_by_side
from runs import Connection, listening
from sqlalchemy import create_engine, insert

from pilothouse.access.hooks import Hooks, KeysOnly
from pilothouse.access.keys import create_key
from pilothouse.access.platform import Platform, open_platform
from pilothouse.access.schemas import NewApiKey
from pilothouse.core.database import DEFAULT_TENANT, Base, new_id, now, table_of
from pilothouse.core.settings import Settings
from pilothouse.evaluations.models import Evaluation, EvaluationRun, StoredResult
from pilothouse.recordings.models import Recording
from pilothouse.runs.models import Conversation

HERE = Path(__file__).resolve().parent
SIZES, AGENTS, PEOPLE, DAYS = (1_000, 100_000), 4, ["ann", "bob", "cy"], 28
SECRET_KEY = "made-up-secret-key-for-the-benchmark"
TRACES_PER_REQUEST = 2_000


def moment(chance: random.Random) -> datetime:
    return now() - timedelta(days=chance.uniform(0, DAYS))


def store_sessions(platform: Platform, agent_ids: list[str], count: int) -> None:
    """In equal parts: conversations, replays with the conversation that each wrote to, and recordings."""
    chance, tables = random.Random(count), defaultdict[type[Base], list[dict[str, Any]]](list)
    tables[Evaluation] = [{"id": "suite", "agent_id": agent_ids[0], "name": "Orders", "kind": "scenario"}]
    tables[EvaluationRun] = [{"id": "run", "evaluation_id": "suite", "number": 1, "status": "complete", "terms": {}}]
    for _ in range(count // 3):
        for model in (Conversation, StoredResult, Recording):
            id, at, failed = new_id(), moment(chance), chance.random() < 0.15
            own = {"id": id, "agent_id": chance.choice(agent_ids), "actor_id": chance.choice(PEOPLE)}
            if model is Recording:
                status = "failed" if failed else "completed"
                tables[Recording].append(own | {"source": "agent", "status": status, "last_activity_at": at})
                continue
            said = {"action_name": "ask", "input_preview": "Where is my order?", "last_activity_at": at}
            replay_of = "run" if model is StoredResult else None
            tables[Conversation].append(own | said | {"has_failed": failed, "replay_of": replay_of})
            if replay_of:
                outcome, body = "failed" if failed else "passed", {"prompt": "Hello", "metadata": {"run_ids": [id]}}
                scored = {"run_id": "run", "scenario_key": id, "label": "gpt-4o", "trial": 1, "status": outcome}
                tables[model].append(
                    own | scored | {"outcome": outcome, "outline": {}, "body": body, "replayed_at": at}
                )
    with platform.database.across_tenants(write=True) as connection:
        for model, rows in tables.items():
            connection.execute(insert(table_of(model)).values(tenant_id=DEFAULT_TENANT), rows)


def reported(agent_ids: list[str], count: int) -> Iterator[dict[str, Any]]:
    """OTLP requests, with two traces for each conversation."""
    chance, spans = random.Random(count), []
    for number in range(count * 2):
        began_ns = int(moment(chance).timestamp() * 1e9)
        attributes = {
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.agent.name": "desk",
            "gen_ai.conversation.id": f"chat-{number // 2}",
            "platform.agent_id": agent_ids[number // 2 % AGENTS],
            "gen_ai.input.messages": json.dumps([{"role": "user", "parts": [{"type": "text", "content": "Hello"}]}]),
        }
        span = {"traceId": chance.randbytes(16).hex(), "spanId": chance.randbytes(8).hex(), "name": "invoke_agent"}
        spans.append(
            span
            | {"startTimeUnixNano": str(began_ns), "endTimeUnixNano": str(began_ns + 10**9)}
            | {"attributes": [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]}
            | {"status": {"code": 2 if chance.random() < 0.08 else 1}}
        )
    for at in range(0, len(spans), TRACES_PER_REQUEST):
        yield {"resourceSpans": [{"scopeSpans": [{"spans": spans[at : at + TRACES_PER_REQUEST]}]}]}


@contextmanager
def console(database_url: str | None) -> Iterator[tuple[Platform, int]]:
    with tempfile.TemporaryDirectory() as home:
        environment = {"HOME": home, "PYTHONPATH": str(HERE.parent / "src"), "PATH": os.defpath}
        environment |= {"PILOTHOUSE_SECRET_KEY": SECRET_KEY, "PILOTHOUSE_DATABASE_URL": database_url or ""}
        settings = Settings(data_dir=Path(home, "data"), database_url=database_url, secret_key=SECRET_KEY)
        platform = open_platform(settings, Hooks(auth=KeysOnly()))
        command = ["-m", "pilothouse", "serve", "--data-dir", f"{home}/data", "--port"]
        with listening(command, environment) as (port, _):
            yield platform, port
        platform.close()


async def filled(platform: Platform, port: int, size: int) -> tuple[str, dict[str, str]]:
    """A key of Ann's, and the queries to time."""
    ann = replace(platform.own_caller(DEFAULT_TENANT), actor={"id": PEOPLE[0]})
    key = create_key(platform, ann, NewApiKey(name="benchmark")).token
    http = partial((await Connection.open(port)).call, token=key)
    ids = [(await http("/api/agents", {"agent": {"name": f"Desk {n}"}}))["agent"]["id"] for n in range(AGENTS + 1)]
    idle, agent = ids.pop(), ids[0]
    for request in reported(ids, size // 4):
        await http("/v1/traces", request)
    old, older = ((now() - timedelta(days=days)).date() for days in (14, 21))
    store_sessions(platform, ids, size - size // 4)
    cursor = (await http(f"/api/sessions?to={older}"))["next_before"]
    if not platform.database.is_sqlite:
        # As autovacuum would have done while they came.
        with create_engine(platform.database.url, isolation_level="AUTOCOMMIT").connect() as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")
    plain = ["source=dashboard", "source=evaluation", "source=agent", "outcome=failed", "outcome=passed", "user=me"]
    return key, {
        "no filter": "",
        **{query: query for query in [*plain, "per_page=100"]},
        "one agent": f"agent_id={agent}",
        "an agent with none": f"agent_id={idle}",
        "an old week": f"from={older}&to={old}",
        "a deep page": f"before={cursor}",
        "mine that failed": "user=me&outcome=failed",
        "an agent's that failed": f"agent_id={agent}&outcome=failed",
        "mine, of an agent with none": f"agent_id={idle}&user=me",
        "an old week of an agent with none": f"agent_id={idle}&from={older}&to={old}",
        "every filter": f"agent_id={agent}&user=me&outcome=failed&from={older}",
    }


async def measure(consoles: list[tuple[Platform, int]], rounds: int) -> None:
    ready = [await filled(platform, port, size) for (platform, port), size in zip(consoles, SIZES, strict=True)]
    connections = [await Connection.open(port) for _, port in consoles]
    print(f"{'':34}{'1,000':>10}{'100,000':>12}{'ratio':>8}  totals")
    for name in ready[0][1]:
        reads = [
            partial(connection.call, f"/api/sessions?{queries[name]}", token=key)
            for connection, (key, queries) in zip(connections, ready, strict=True)
        ]
        small, large = await side_by_side(rounds, *reads)
        totals = [(await read())["total"] for read in reads]
        print(f"{name:34}{small:7.1f} ms{large:9.1f} ms{large / small:8.2f}  {totals}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=100, help="how often to time each query")
    parser.add_argument("--postgres", nargs=2, default=[None, None], metavar="URL", help="two empty databases")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        asyncio.run(measure([stack.enter_context(console(url)) for url in arguments.postgres], arguments.rounds))


if __name__ == "__main__":
    main()
