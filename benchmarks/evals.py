"""The gate beside Inspect AI and promptfoo, each timed as a whole process: `python benchmarks/evals.py`.

It installs the peers under `--tools`, which needs uv and npm, and takes about six minutes. Their telemetry, update
checks, sharing and caching are off, and the rest is as shipped, so they still store their results. promptfoo tells its
makers that telemetry is off whatever the settings, so the mock is also every tool's proxy, and refuses whatever is
meant for another host.
"""

import argparse
import asyncio
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from math import ceil
from pathlib import Path
from statistics import median
from typing import Any

import httpx
import mock_model
from runs import listening

HERE = Path(__file__).resolve().parent
AT_ONCE, LIMIT_SECONDS, SLOW_TURN = 16, 600, 0.5
EXPECTED = "shipped"
PEERS = ("inspect", "promptfoo")
QUIET = dict.fromkeys(
    [
        "DO_NOT_TRACK",
        "PROMPTFOO_DISABLE_REMOTE_GENERATION",
        "PROMPTFOO_DISABLE_SHARING",
        "PROMPTFOO_DISABLE_TELEMETRY",
        "PROMPTFOO_DISABLE_UPDATE",
    ],
    "1",
)
INSPECT_TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import includes
from inspect_ai.solver import generate

@task
def orders():
    return Task(dataset=json_dataset("samples.json"), solver=generate(), scorer=includes())
"""

Command = list[str | Path]


class Mock:
    """The mock model, in this process so that it can count each tool's calls."""

    def __init__(self) -> None:
        self.calls: Counter[str] = Counter()
        self.refused: Counter[str] = Counter()
        loop = asyncio.new_event_loop()
        server = loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", 0, backlog=1000))
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        threading.Thread(target=loop.run_forever, daemon=True).start()

    def environment(self, home: Path) -> dict[str, str]:
        own = {"PATH": os.environ["PATH"], "HOME": str(home), "OPENAI_BASE_URL": f"{self.url}/v1"}
        proxies = {"HTTP_PROXY": self.url, "HTTPS_PROXY": self.url, "NO_PROXY": "127.0.0.1"}
        return QUIET | own | proxies | {"OPENAI_API_KEY": "mock"}

    def check(self, calls: int) -> None:
        """That a tool made each of its calls exactly once."""
        if not len(self.calls) == self.calls.total() == calls:
            raise SystemExit(f"{self.calls.total()} calls, {len(self.calls)} of them distinct, and not {calls}.")

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await mock_model.serve(reader, writer, self._note)

    def _note(self, line: str, request: dict[str, Any] | None) -> None:
        if request is None:
            self.refused[line] += 1
        else:
            self.calls[json.dumps(request["messages"])] += 1


def questions(count: int) -> list[str]:
    return [f"Where is order {number}?" for number in range(count)]


def suite_text(count: int) -> str:
    scenarios = (
        f"      - key: order_{number}\n        prompt: {text}\n        expect: {{contains: [{EXPECTED}]}}\n"
        for number, text in enumerate(questions(count))
    )
    return f"suite: orders\ngroups:\n  - key: orders\n    scenarios:\n{''.join(scenarios)}"


def inspect(tools: Path, work: Path, count: int, model: str) -> Command:
    (work / "samples.json").write_text(json.dumps([{"input": text, "target": EXPECTED} for text in questions(count)]))
    (work / "orders.py").write_text(INSPECT_TASK)
    options = f"--model openai/{model} -M responses_api=false --max-connections {AT_ONCE} --display plain"
    return [tools / "inspect/bin/inspect", "eval", "orders.py", *options.split()]


def promptfoo(tools: Path, work: Path, count: int, model: str) -> Command:
    check = [{"type": "contains", "value": EXPECTED}]
    tests = [{"vars": {"question": text}, "assert": check} for text in questions(count)]
    config = {"prompts": ["{{question}}"], "providers": [f"openai:chat:{model}"], "tests": tests}
    (work / "config.json").write_text(json.dumps(config))
    options = f"-c config.json -j {AT_ONCE} --no-cache --no-share --no-table --no-progress-bar"
    return [tools / "promptfoo/node_modules/.bin/promptfoo", "eval", *options.split()]


def bare_loop(_tools: Path, _work: Path, count: int, model: str) -> Command:
    return [sys.executable, "-m", "eval_target", model, str(count), str(AT_ONCE)]


def gate(subject: str, _tools: Path, work: Path, count: int, model: str) -> Command:
    """It writes its report, as the peers store theirs."""
    (work / "orders.yml").write_text(suite_text(count))
    options = f"{subject} --models {model} --concurrency {AT_ONCE} --json report.json"
    return [sys.executable, "-m", "pilothouse", "evals", "run", "orders.yml", *options.split()]


@dataclass(frozen=True)
class Tool:
    command: Callable[[Path, Path, int, str], Command]
    # By default the exit status says so.
    all_passed: Callable[[str], bool] = lambda _output: True


TOOLS = {
    "inspect": Tool(inspect, lambda output: ["accuracy", "1.000"] in map(str.split, output.splitlines())),
    "promptfoo": Tool(promptfoo),
    "bare": Tool(bare_loop),
    "target": Tool(partial(gate, "--target eval_target:answer")),
    "app": Tool(partial(gate, "--agent plain --app eval_app:console")),
}
OUR_PATH = {"PYTHONPATH": os.pathsep.join([str(HERE.parent / "src"), str(HERE)])}


def install(tools: Path, names: list[str]) -> None:
    if "inspect" in names and not (tools / "inspect/bin/inspect").exists():
        subprocess.run(["uv", "venv", "-q", "--allow-existing", "-p", "3.11", tools / "inspect"], check=True)
        packages = ["--compile-bytecode", "inspect-ai", "openai"]
        subprocess.run(["uv", "pip", "install", "-q", "-p", tools / "inspect", *packages], check=True)
    if "promptfoo" in names and not (tools / "promptfoo/node_modules/.bin/promptfoo").exists():
        package = "promptfoo@0.121.20"  # The last for Node 20.
        subprocess.run(["npm", "install", "--ignore-scripts", "--prefix", tools / "promptfoo", package], check=True)


def time_process(name: str, tools: Path, work: Path, mock: Mock, count: int, delay: float) -> tuple[float, ...]:
    """Wall seconds, CPU seconds and peak megabytes."""
    command = TOOLS[name].command(tools, work, count, f"mock-{delay:g}")
    env = mock.environment(work) | ({} if name in PEERS else OUR_PATH)
    mock.calls.clear()
    with (log := work / "output.txt").open("w") as sink:
        began = time.perf_counter()
        process = subprocess.Popen(command, cwd=work, env=env, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink)
        (deadline := threading.Timer(LIMIT_SECONDS, process.kill)).start()
        try:
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - began
        finally:
            deadline.cancel()
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode or not TOOLS[name].all_passed(log.read_text()):
        raise SystemExit(f"{name} exited with {process.returncode}, or did not pass:\n{log.read_text()[-3000:]}")
    mock.check(count)
    return wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def compare_processes(args: argparse.Namespace, mock: Mock, folder: Path) -> None:
    """The tools take turns, so that a slow spell of the machine falls on all."""
    for name in args.only:
        (folder / name).mkdir()
        time_process(name, args.tools, folder / name, mock, 1, 0)  # Untimed: it makes the tool's database and folders.
    for count, delay in ((args.instant, 0), (args.slow, SLOW_TURN), (1, 0)):
        if not (count and args.only):
            continue
        rounds = [
            [time_process(name, args.tools, folder / name, mock, count, delay) for name in args.only]
            for _ in range(args.rounds)
        ]
        medians = [[*map(median, zip(*runs, strict=True))] for runs in zip(*rounds, strict=True)]
        figures = dict(zip(args.only, medians, strict=True))
        print(f"A suite of {count:,}, at {delay * 1000:.0f} ms a call:")
        for name, (wall, cpu, memory) in figures.items():
            ratios = "".join(f", {figures[peer][0] / wall:.2f}x as fast as {peer}" for peer in PEERS if peer in figures)
            print(f"  {name:10}{wall:6.2f} s, {cpu:6.2f} s of CPU, {memory:4.0f} MB{'' if name in PEERS else ratios}")


def time_warm_run(http: httpx.Client, mock: Mock, path: str, count: int) -> float:
    def get(path: str, **query: Any) -> Any:
        return http.get(path, params=query).raise_for_status().json()

    mock.calls.clear()
    began = time.perf_counter()
    run = http.post(f"{path}/run", json={"concurrency": AT_ONCE}).raise_for_status().json()["run"]
    while (status := get(f"{path}/runs/{run['id']}/progress")["run"]["status"]) in ("pending", "running"):
        time.sleep(0.05)
    took = time.perf_counter() - began
    results = get(f"{path}/runs/{run['id']}")["run"]["results"]
    if (status, [result["status"] for result in results]) != ("complete", ["passed"] * count):
        raise SystemExit(f"The run is {status}, and did not pass every scenario: {results[:1]}")
    mock.check(2 * count)
    for result in results:
        get(f"/api/traces/{result['trace_id']}")
    return took


def warm_console(count: int, rounds: int, mock: Mock, home: Path) -> None:
    """From the request to the run's end. Each scenario is a tool call and an answer. The first round warms it up."""
    serve = ["-m", "pilothouse", "serve", "--app", "eval_app:console", "--port"]
    with (
        listening(serve, mock.environment(home) | OUR_PATH) as (port, _),
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as http,
    ):
        [agent] = http.get("/api/agents", params={"q": "desk"}).json()["agents"]
        new = {"agent_id": agent["id"], "name": "Orders", "scenarios_text": suite_text(count), "run": False}
        made = http.post("/api/evaluations", json={"evaluation": new}).raise_for_status().json()["evaluation"]
        took = median(
            [time_warm_run(http, mock, f"/api/evaluations/{made['id']}", count) for _ in range(rounds + 1)][1:]
        )
    ideal = ceil(count / AT_ONCE) * 2 * SLOW_TURN
    print(f"A warm console, {count:,} scenarios of two turns: {took:.2f} s, {took / ideal:.3f}x the ideal {ideal:g} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tools", type=Path, default=Path.home() / ".cache/evalbench", help="where the peers are")
    parser.add_argument("--only", nargs="*", choices=TOOLS, default=list(TOOLS), help="which processes to time")
    parser.add_argument("--instant", type=int, default=1000, help="scenarios on the instant model; 0 skips it")
    parser.add_argument("--slow", type=int, default=200, help="scenarios on the 500 ms model; 0 skips it")
    parser.add_argument("--warm", type=int, default=200, help="scenarios on the warm console; 0 skips it")
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    args.tools = args.tools.resolve()
    install(args.tools, args.only)
    mock = Mock()
    with tempfile.TemporaryDirectory() as folder:
        compare_processes(args, mock, Path(folder))
        if args.warm:
            warm_console(args.warm, args.rounds, mock, Path(folder))
    print(f"Refused, as they were meant for another host: {dict(mock.refused)}")


if __name__ == "__main__":
    main()
