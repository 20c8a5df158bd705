"""Reads over MCP beside the same reads over HTTP, in one run: `python benchmarks/facade.py`. It takes half a minute."""

import argparse
import asyncio
import os
import tempfile
import urllib.request
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any
from urllib.parse import urlencode

from runs import Connection, listening, timed
from workload import workload

HERE = Path(__file__).resolve().parent
TRACES, AGENTS, SCENARIOS, ROWS = 2_000, 200, 40, 20


async def side_by_side(rounds: int, *reads: Callable[[], Awaitable[Any]]) -> list[float]:
    """The median of each, in ms. They take turns, so that a slow spell of the machine falls on all."""
    times = [[await timed(read()) for read in reads] for _ in range(rounds + 5)]
    return [median(column) for column in zip(*times[5:], strict=True)]


def send_traces(port: int) -> str:
    batches, trace_ids = workload(TRACES, "facade", ago=(300, 20 * 3600))
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for batch in batches:
        headers = {"content-type": "application/x-protobuf"}
        opener.open(urllib.request.Request(f"http://127.0.0.1:{port}/v1/traces", batch, headers)).close()
    return trace_ids[0]


async def measure(port: int, trace_id: str, rounds: int) -> None:
    connection = await Connection.open(port)
    key = (await connection.call("/api/api_keys", {"name": "benchmark"}))["api_key"]["token"]
    http = partial(connection.call, token=key)

    async def rpc(method: str, params: dict[str, Any]) -> Any:
        reply = await http("/mcp", {"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
        if "error" in reply or reply["result"].get("isError"):
            raise RuntimeError(f"{params}: {reply}")
        return reply["result"]

    agent = (await http("/api/agents", {"agent": {"name": "Desk"}}))["agent"]["id"]
    scenarios = "\n".join(f"Where is order {number}? | contains: shipped" for number in range(SCENARIOS))
    new = {"agent_id": agent, "name": "Orders", "scenarios_text": scenarios, "run": False}
    suite = (await http("/api/evaluations", {"evaluation": new}))["evaluation"]["id"]
    trace = (await http(f"/api/traces/{trace_id}"))["trace"]
    span_id = next(span["span_id"] for span in trace["spans"] if span["type"] == "llm")
    observed = next(each for each in (await http("/api/agents"))["agents"] if each["status"] == "observed")
    by_name = urlencode({"agent": observed["agent_class_name"]})
    reads: list[tuple[str, dict[str, Any], str]] = [
        ("traces_search", {"limit": ROWS}, f"/api/traces?per_page={ROWS}"),
        ("traces_search", {"limit": ROWS, "q": "order"}, f"/api/traces?per_page={ROWS}&q=order"),
        ("traces_search", {"limit": ROWS, "agent": observed["slug"]}, f"/api/traces?per_page={ROWS}&{by_name}"),
        ("traces_search", {"limit": 100}, "/api/traces?per_page=100"),
        ("traces_get", {"trace_id": trace_id}, f"/api/traces/{trace_id}"),
        ("traces_get", {"trace_id": trace_id, "span_id": span_id}, f"/api/traces/{trace_id}/spans/{span_id}"),
        ("metrics_get", {}, "/api/metrics"),
        ("agents_list", {}, "/api/agents"),
        ("agents_get", {"agent": agent}, f"/api/agents/{agent}"),
        ("evaluations_list", {}, "/api/evaluations"),
        ("evaluations_get", {"evaluation_id": suite}, f"/api/evaluations/{suite}"),
        ("input_requests_list", {}, "/api/input_requests"),
        ("catalogs_list", {}, "/api/scenario_catalogs"),
    ]
    print("| Read | MCP, ms | HTTP, ms | Ratio |\n|---|---|---|---|")
    for name, arguments, path in reads:
        call = partial(rpc, "tools/call", {"name": name, "arguments": arguments})
        ours, theirs = await side_by_side(rounds, call, partial(http, path))
        label = " ".join([name, *(f"{key}={value}" if key == "limit" else key for key, value in arguments.items())])
        print(f"| {label} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.2f} |")

    for number in range(1, AGENTS):
        await http("/api/agents", {"agent": {"name": f"Desk {number}", "description": "Answers about orders."}})
    ours, theirs = await side_by_side(rounds, partial(rpc, "tools/list", {}), partial(http, "/api/agents"))
    print(
        f"| tools/list with {AGENTS} agents, beside GET /api/agents | {ours:.2f} | {theirs:.2f} | {ours / theirs:.2f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=200, help="how often to time each read")
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as home:
        environment = {"HOME": home, "PYTHONPATH": str(HERE.parent / "src"), "PATH": os.defpath}
        with listening(["-m", "pilothouse", "serve", "--port"], environment) as (port, _):
            asyncio.run(measure(port, send_traces(port), rounds))


if __name__ == "__main__":
    main()
