"""A steady mix of all that a console does, and whether its memory is flat: `python benchmarks/soak.py`."""

import argparse
import asyncio
import json
import os
import secrets
import shutil
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import Any

import httpx
import psutil
from handoff import Viewer
from runs import HERE, QUESTION, listening
from workload import workload

SAMPLE_SECONDS = 5
# Flat: from the first fifth of the time after the warm-up to the last, the median has risen by no more than this.
FLAT_SHARE, FLAT_MB = 0.03, 3
VIEWERS, VISIT_SECONDS = 3, 20
SCENARIOS = [{"key": f"s{number}", "prompt": f"Where is order {number}?"} for number in range(10)]
PAGE = (
    "<!doctype html><h1 id=at></h1><script>setInterval(() => at.textContent = new Date().toISOString(), 500)</script>"
)
OTHERS = "Chromium"


class Mix:
    def __init__(self, http: httpx.AsyncClient, site: str) -> None:
        self.http, self.site, self.done = http, site, Counter[str]()
        self.first_trace = ""

    async def call(self, path: str, body: Any = None) -> Any:
        reply = await (self.http.get(path) if body is None else self.http.post(path, json=body))
        if not reply.is_success:
            raise RuntimeError(f"{path}: {reply.status_code} {reply.text}")
        return reply.json()

    async def keep_going(self) -> None:
        self.agents = {agent["name"]: agent["id"] for agent in (await self.call("/api/agents"))["agents"]}
        suite = {"agent_id": self.agents["Instant"], "name": "Soak", "scenarios": SCENARIOS, "run": False}
        made = await self.call("/api/evaluations", {"evaluation": suite | {"criteria": [{"type": "response_present"}]}})
        self.suite = f"/api/evaluations/{made['evaluation']['id']}"
        paces = {self.ingest: 0.5, self.run: 1, self.approve: 3, self.evaluate: 15, self.read: 2, self.watch: 1}
        paces[self.apply_retention] = 30
        async with asyncio.TaskGroup() as group:
            for step, seconds in [*paces.items(), *[(self.follow_events, 1)] * VIEWERS]:
                group.create_task(every(seconds, step))

    async def ingest(self) -> None:
        batches, trace_ids = workload(20, secrets.token_hex(8), ago=(30, 60))
        for batch in batches:
            reply = await self.http.post(
                "/v1/traces", content=batch, headers={"Content-Type": "application/x-protobuf"}
            )
            reply.raise_for_status()
        self.done["traces"] += len(trace_ids)
        self.first_trace = self.first_trace or trace_ids[0]

    async def run(self, agent: str = "Instant", status: str = "complete") -> Any:
        path = f"/api/agents/{self.agents[agent]}"
        conversation = (await self.call(f"{path}/conversations", {}))["conversation"]["id"]
        run = (await self.call(f"{path}/test", {"prompt": QUESTION, "context_id": conversation}))["run"]
        if run["status"] != status:
            raise RuntimeError(f"A run is {run['status']}: {run['error']}")
        self.done["runs"] += 1
        return run

    async def approve(self) -> None:
        [request] = (await self.run("Waiting", "awaiting_input"))["input_requests"]
        await self.call(f"/api/input_requests/{request['id']}/answer", {"answer": True})
        self.done["approvals"] += 1

    async def evaluate(self) -> None:
        run = (await self.call(f"{self.suite}/run", {"live_tools": ["lookup_order"]}))["run"]
        while run["status"] in ("pending", "running"):
            await asyncio.sleep(1)
            run = (await self.call(f"{self.suite}/runs/{run['id']}"))["run"]
        if run["passed"] != len(SCENARIOS):
            raise RuntimeError(f"An evaluation is {run['status']}, with {run['passed']} passes.")
        self.done["evaluation runs"] += 1

    async def read(self) -> None:
        newest = (await self.call("/api/traces"))["traces"]
        for path in [
            "/api/metrics",
            "/api/traces?q=order",
            "/api/runs",
            *(f"/api/traces/{t['trace_id']}" for t in newest[:1]),
        ]:
            await self.call(path)
            self.done["reads"] += 1

    async def apply_retention(self) -> None:
        """Saving the limits applies them at once, where the schedule would come round only twice."""
        (await self.http.put("/api/data/retention", json={})).raise_for_status()
        self.done["rounds of retention"] += 1

    async def follow_events(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(VISIT_SECONDS), self.http.stream("GET", "/api/events") as stream:
                async for line in stream.aiter_lines():
                    self.done["events"] += line.startswith("data:")

    async def watch(self) -> None:
        """Each visit has a new run, a new browser and new viewers."""
        path = f"/api/agents/{self.agents['Browsing']}"
        conversation = (await self.call(f"{path}/conversations", {}))["conversation"]["id"]
        run = (await self.call(f"{path}/execute", {"prompt": self.site, "context_id": conversation}))["run"]
        while not any(entry["kind"] == "tool" and entry["status"] == "done" for entry in run.get("logs", ())):
            await asyncio.sleep(0.5)
            if (run := (await self.call(f"/api/runs/{run['id']}"))["run"])["error"]:
                raise RuntimeError(run["error"])
        grant = await self.call(f"/api/runs/{run['id']}/browser-access", {"allowed_tools": ["status", "stream"]})
        viewers = [Viewer(grant) for _ in range(VIEWERS)]
        await asyncio.sleep(VISIT_SECONDS)
        for viewer in viewers:
            viewer.task.cancel()
            self.done["frames"] += viewer.frames.count
        await self.call(f"/api/runs/{run['id']}/cancel", {})


async def every(seconds: float, step: Callable[[], Awaitable[Any]]) -> None:
    while True:
        began = time.monotonic()
        await step()
        await asyncio.sleep(began + seconds - time.monotonic())


def memory_of(server: psutil.Process) -> dict[str, float]:
    """Resident MB. The pages that the processes of Chromium share count once."""
    sizes: dict[str, float] = defaultdict(float)
    for process in [server, *server.children(recursive=True)]:
        with suppress(psutil.Error):
            command = " ".join(process.cmdline())
            kinds = {
                "pilothouse serve": "server",
                "pilothouse.browser.host": "browser host",
                "run-driver": "Playwright",
            }
            kind = next((kind for mark, kind in kinds.items() if mark in command), OTHERS)
            sizes[kind] += (process.memory_full_info().pss if kind == OTHERS else process.memory_info().rss) / 1e6
    return sizes


async def soak(port: int, site: str, server: psutil.Process, minutes: float, warm_up: float) -> bool:
    samples: dict[str, list[float]] = defaultdict(list)
    async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as http:
        mix, began, printed = Mix(http, site), time.monotonic(), 0
        working = asyncio.create_task(mix.keep_going())
        while (minute := (time.monotonic() - began) / 60) < minutes:
            if (await asyncio.wait([working], timeout=SAMPLE_SECONDS))[0]:
                working.result()
            sizes = memory_of(server)
            for kind, size in sizes.items() if minute >= warm_up else ():
                samples[kind].append(size)
            if int(minute) > printed:
                printed, held = int(minute), f"{server.num_threads()} threads, {server.num_fds()} files"
                print(f"{printed:3} min:", *(f"{kind} {mb:.1f} MB," for kind, mb in sizes.items()), held, flush=True)
        working.cancel()
        is_pruned = (await http.get(f"/api/traces/{mix.first_trace}")).status_code == 404
    print(f"Done: {json.dumps(mix.done)}. The server used {sum(server.cpu_times()[:2]) / minutes / 60:.0%} of a core.")
    print("Retention deleted the oldest traces." if is_pruned else "Retention has not come round: run it for longer.")
    growing = {kind for kind, sizes in samples.items() if not is_flat(kind, sizes)}
    return growing <= {OTHERS}


def is_flat(kind: str, sizes: list[float]) -> bool:
    fifth = max(1, len(sizes) // 5)
    early, late = median(sizes[:fifth]), median(sizes[-fifth:])
    flat = late - early <= max(early * FLAT_SHARE, FLAT_MB)
    print(f"{kind}: {early:.1f} MB after the warm-up, {late:.1f} MB at the end: {'flat' if flat else 'GROWING'}")
    return flat


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=20, help="the first quarter, or five at most, is a warm-up")
    minutes = parser.parse_args().minutes
    chromium = os.environ.get("PILOTHOUSE_BROWSER_PATH") or shutil.which("chromium") or "google-chrome"
    with tempfile.TemporaryDirectory() as home:
        Path(home, "index.html").write_text(PAGE)
        with (
            listening(["-m", "http.server", "-b", "127.0.0.1", "-d", home], {}) as (site_port, _),
            listening(["mock_model.py"], {}) as (model_port, _),
        ):
            environment = {"HOME": home, "PYTHONPATH": str(HERE.parent / "src"), "PATH": os.defpath}
            environment |= {"OPENAI_BASE_URL": f"http://127.0.0.1:{model_port}/v1", "OPENAI_API_KEY": "mock"}
            environment |= {"PILOTHOUSE_ALLOW_PRIVATE_HOSTS": f"127.0.0.1:{site_port}"}
            environment |= {"PILOTHOUSE_BROWSER_PATH": chromium, "PILOTHOUSE_TRACE_RETENTION": "90s"}
            serve = ["-m", "pilothouse", "serve", "--app", "run_app:console", "--port"]
            with listening(serve, environment) as (port, server):
                flat = asyncio.run(soak(port, f"http://127.0.0.1:{site_port}/", server, minutes, min(5, minutes / 4)))
    sys.exit(0 if flat else "The memory of a process of ours was not flat.")


if __name__ == "__main__":
    main()
