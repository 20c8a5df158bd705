"""Durable runs beside a bare pydantic-ai agent, in one run: `python benchmarks/runs.py`. It takes five minutes."""

import argparse
import asyncio
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from typing import Any

import psutil
import pydantic_ai
from mock_model import ANSWER
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from pydantic_ai import Agent, InstrumentationSettings
from pydantic_ai.capabilities import Instrumentation
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

HERE = Path(__file__).parent
ROUNDS, RUNS_IN_A_ROUND, AT_ONCE = 10, 30, 100
QUESTION = "Where is order 1?"


class Connection:
    """Keeps its socket open and does little else, so that the figures are the server's."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.reader, self.writer = reader, writer

    @classmethod
    async def open(cls, port: int) -> "Connection":
        return cls(*await asyncio.open_connection("127.0.0.1", port))

    def send(self, path: str, body: Any = None, token: str | None = None) -> None:
        method, text = ("GET", "") if body is None else ("POST", json.dumps(body))
        host = "{}:{}".format(*self.writer.get_extra_info("peername"))
        head = f"Host: {host}\r\nContent-Type: application/json\r\nContent-Length: {len(text)}"
        head += f"\r\nAuthorization: Bearer {token}" if token else ""
        self.writer.write(f"{method} {path} HTTP/1.1\r\n{head}\r\n\r\n{text}".encode())

    async def call(self, path: str, body: Any = None, token: str | None = None) -> Any:
        self.send(path, body, token)
        head = (await self.reader.readuntil(b"\r\n\r\n")).decode()
        reply = await self.reader.readexactly(int(head.partition("content-length: ")[2].partition("\r")[0]))
        if not head.startswith("HTTP/1.1 2"):
            raise RuntimeError(f"{path}: {reply!r}")
        return json.loads(reply)

    async def run(self, agent_id: str, status: str = "complete", **fields: str) -> Any:
        run = (await self.call(f"/api/agents/{agent_id}/test", {"prompt": QUESTION, **fields}))["run"]
        if run["status"] != status:
            raise RuntimeError(f"A run is {run['status']}: {run['error']}")
        return run


def bare_agent(url: str, model: str) -> Callable[[], Awaitable[None]]:
    async def lookup_order(order_id: str) -> str:
        """Look up the status of an order."""
        return f"Order {order_id}: shipped"

    tracer = TracerProvider()
    tracer.add_span_processor(SimpleSpanProcessor(InMemorySpanExporter()))
    agent = Agent(
        OpenAIChatModel(model, provider=OpenAIProvider(base_url=url, api_key="mock")),
        tools=[lookup_order],
        capabilities=[Instrumentation(settings=InstrumentationSettings(tracer_provider=tracer))],
    )

    async def run() -> None:
        if (await agent.run(QUESTION)).output != ANSWER:
            raise RuntimeError("The bare agent gave another answer.")

    return run


async def timed(work: Awaitable[Any]) -> float:
    began = time.perf_counter()
    await work
    return (time.perf_counter() - began) * 1e3


async def one_at_a_time(port: int, agent_id: str, bare: Callable[[], Awaitable[None]]) -> dict[str, float]:
    """They take turns, so that a slow spell of the machine falls on all. The first round only warms up."""
    http, events = await Connection.open(port), await Connection.open(port)
    events.send("/api/events")
    await events.reader.readuntil(b"retry:")
    times: dict[str, list[float]] = {"bare": [], "whole": [], "first token": [], "watched": []}
    for _ in range(ROUNDS + 1):
        times["bare"] += [await timed(bare()) for _ in range(RUNS_IN_A_ROUND)]
        for _ in range(RUNS_IN_A_ROUND):
            times["whole"].append(await timed(http.run(agent_id)))
            await events.reader.readuntil(b'"status":"complete"')
        for _ in range(RUNS_IN_A_ROUND):
            started = asyncio.create_task(http.call(f"/api/agents/{agent_id}/execute", {"prompt": QUESTION}))
            times["first token"].append(first := await timed(events.reader.readuntil(b'"text":"The')))
            times["watched"].append(first + await timed(events.reader.readuntil(b'"status":"complete"')))
            await started
    events.writer.close()
    return {name: median(samples[RUNS_IN_A_ROUND:]) for name, samples in times.items()}


async def all_at_once(port: int, agent_id: str, bare: Callable[[], Awaitable[None]]) -> tuple[float, float]:
    theirs, ours = [], []
    for _ in range(3):
        theirs.append(await timed(asyncio.gather(*(bare() for _ in range(AT_ONCE)))))
        connections = [await Connection.open(port) for _ in range(AT_ONCE)]
        ours.append(await timed(asyncio.gather(*(http.run(agent_id) for http in connections))))
    return median(theirs), median(ours)


async def many_waiting(port: int, agent_id: str, server: psutil.Process, count: int) -> None:
    async def pause(runs: int) -> None:
        http = await Connection.open(port)
        for _ in range(runs):
            await http.run(agent_id, "awaiting_input")

    for total in (count // 10, count - count // 10):
        await asyncio.gather(*(pause(total // 4) for _ in range(4)))
        await asyncio.sleep(12)  # Idle worker threads end after ten seconds.
        http = await Connection.open(port)
        lane = median([await timed(http.call("/api/input_requests?per_page=50")) for _ in range(11)])
        waiting = (await http.call("/api/input_requests?per_page=1"))["meta"]["total"]
        print(
            f"{waiting:,} waiting: {server.memory_info().rss / 1e6:.0f} MB, {server.num_threads()} threads, "
            f"{server.cpu_percent(3):.1f}% of a core when idle, a page of requests in {lane:.1f} ms"
        )


async def long_conversations(port: int, agent_id: str) -> None:
    http = await Connection.open(port)
    for turns in (100, 1000):
        id = (await http.call(f"/api/agents/{agent_id}/conversations", {}))["conversation"]["id"]
        for number in range(turns):
            turn = {"role": ("user", "assistant")[number % 2], "content": f"Turn {number} of a long talk. " * 8}
            await http.call(f"/api/interactions/{id}/messages", turn)
        took = median([await timed(http.run(agent_id, context_id=id)) for _ in range(7)])
        print(f"A run after {turns:,} turns: {took:.0f} ms")


async def measure(port: int, model_url: str, server: psutil.Process, waiting: int) -> None:
    ids = {agent["name"]: agent["id"] for agent in (await (await Connection.open(port)).call("/api/agents"))["agents"]}
    times = await one_at_a_time(port, ids["Instant"], bare_agent(model_url, "mock-0"))
    for name, took in times.items():
        print(f"One run, {name}: {took:.1f} ms, {took / times['bare']:.2f}x")
    theirs, ours = await all_at_once(port, ids["Slow"], bare_agent(model_url, "mock-1"))
    print(f"{AT_ONCE} at once, 1 s a turn: bare {theirs:.0f} ms, ours {ours:.0f} ms, {ours / theirs:.2f}x")
    await long_conversations(port, ids["Instant"])
    if waiting:
        await many_waiting(port, ids["Waiting"], server, waiting)


@contextmanager
def listening(command: list[str], environment: dict[str, str]) -> Iterator[tuple[int, psutil.Process]]:
    """Runs the command with a free port as its last argument."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    process = psutil.Popen([sys.executable, *command, str(port)], cwd=HERE, env=environment, stdout=subprocess.DEVNULL)
    try:
        while process.poll() is None:
            with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.05)
        yield port, process
    finally:
        process.terminate()
        process.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--waiting", type=int, default=10_000, help="how many runs to leave waiting")
    waiting = parser.parse_args().waiting
    pydantic_ai.BANNER_ENABLED = False
    with tempfile.TemporaryDirectory() as home, listening(["mock_model.py"], {}) as (model_port, _):
        url = f"http://127.0.0.1:{model_port}/v1"
        environment = {"HOME": home, "PYTHONPATH": str(HERE.parent / "src"), "PATH": os.defpath}
        environment |= {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "mock"}
        with listening(["-m", "pilothouse", "serve", "--app", "run_app:console", "--port"], environment) as (
            port,
            server,
        ):
            asyncio.run(measure(port, url, server, waiting))


if __name__ == "__main__":
    main()
