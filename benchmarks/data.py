"""Redaction, export, erasure and retention over HTTP, on each database: `python benchmarks/data.py`."""

import argparse
import json
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import httpx
import psutil
from workload import SPANS, WEEK, workload

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.postgres import Postgres
from tests.support.processes import Server
from tests.support.spans import PROTOBUF, send, simple
from tests.support.tenants import SECRET_KEY

MB = 1e6
Figures = dict[str, float]


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def ingest(http: httpx.Client, batches: list[bytes]) -> float:
    return timed(
        lambda: [http.post("/v1/traces", content=each, headers=PROTOBUF).raise_for_status() for each in batches]
    )


def redaction(http: httpx.Client, traces: int) -> Figures:
    kinds = [kind["name"] for kind in http.get("/api/data/redaction").json()["available_kinds"]]
    figures, old = {}, (2 * WEEK, 3 * WEEK)
    for label, rules in {"every rule": {"kinds": kinds, "attributes": ["date_of_birth"]}, "no rules": {}}.items():
        http.put("/api/data/redaction", json=rules).raise_for_status()
        figures[f"spans/s with {label}"] = traces * SPANS / ingest(http, workload(traces, label, ago=old)[0])
    return figures


def export(http: httpx.Client, server: psutil.Process, traces: int, format: str) -> Figures:
    http.get("/api/traces/export", params={"format": format, "minutes": 1})
    before, most, began = server.memory_info().rss, 0, time.perf_counter()
    with http.stream("GET", "/api/traces/export", params={"format": format}) as reply:
        for _ in reply.raise_for_status().iter_bytes(200_000):
            most = max(most, server.memory_info().rss)
    return {
        f"{format} traces/s": traces / (time.perf_counter() - began),
        f"{format} MB of memory": (most - before) / MB,
    }


def slowest_ingest_until(http: httpx.Client, is_done: Callable[[], bool]) -> float:
    slowest = 0.0
    while not is_done():
        slowest = max(slowest, timed(lambda: send(http, simple())))
        time.sleep(0.2)
    return slowest


def retention(http: httpx.Client) -> Figures:
    def space() -> dict:
        return http.get("/api/data/space").json()

    before, began = space(), time.perf_counter()
    http.put("/api/data/retention", json={"trace_days": 10}).raise_for_status()
    slowest = slowest_ingest_until(http, lambda: space()["disk_bytes"] < before["disk_bytes"] / 3)
    figures = {"MB estimated": before["bytes"] / MB, "MB on disk": before["disk_bytes"] / MB}
    return figures | {"s to a third of it": time.perf_counter() - began, "slowest ingest meanwhile, s": slowest}


def erasure(http: httpx.Client) -> Figures:
    send(http, *(simple(attributes={"user.id": "7"}) for _ in range(200)))
    began = time.perf_counter()
    path = f"/api/data/erasures/{http.post('/api/data/erasures', json={'user': '7'}).json()['erasure']['id']}"
    slowest = slowest_ingest_until(http, lambda: http.get(path).json()["erasure"]["status"] == "done")
    return {"erasure s": time.perf_counter() - began, "slowest ingest during it, s": slowest}


def measure(traces: int, database_url: str) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        env = {"PILOTHOUSE_DATABASE_URL": database_url, "PILOTHOUSE_SECRET_KEY": SECRET_KEY}
        server = Server(Path(folder), env=env).launch().wait_until_ready()
        try:
            with server.client(server.run("keys", "create", "--name", "benchmark").stdout.strip()) as http:
                ingest(http, workload(traces // 10, "kept")[0])
                figures = redaction(http, traces)
                for format in ("jsonl", "parquet"):
                    figures |= export(http, psutil.Process(server.process.pid), traces * 21 // 10, format)
                return {name: round(value, 2) for name, value in (figures | retention(http) | erasure(http)).items()}
        finally:
            server.kill()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--traces", type=int, default=10_000, help="Sent with rules, and again without")
    traces = parser.parse_args().traces
    print(json.dumps({"SQLite": measure(traces, "")}, indent=2), flush=True)
    postgres = Postgres(durable=True)
    try:
        print(json.dumps({"PostgreSQL": measure(traces, postgres.new_database())}, indent=2))
    finally:
        postgres.stop()
