"""Commands beside a process that only imports Typer and the HTTP client: `python benchmarks/commands.py`.

Each is a whole process, with a saved profile, and they take turns so that a busy moment falls on all of them.
"""

import argparse
import os
import pty
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import httpx
from runs import listening

SOURCE = Path(__file__).resolve().parents[1] / "src"
FLOOR = "import typer, httpx2"
PILOTHOUSE = ["-m", "pilothouse"]
# The arguments, and the most times the floor that each may take.
COMMANDS: list[tuple[str, int | None]] = [
    ("--help", 2),
    ("traces list", 4),
    ("traces list --limit 500", None),
    ("traces list --limit 500 --json", None),
    (f"traces get {1:032x}", None),
    (f"traces get {0:032x}", None),
    ("agents list", None),
    ("status", None),
]


def trace(number: int, span_count: int) -> dict[str, object]:
    began = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - number))
    common = {"status": "OK", "start_time": began, "duration_ms": 900}
    root = common | {"span_id": "r", "type": "root", "name": "run", "attributes": {"agent.class": f"A{number % 20}"}}
    steps = [
        common | {"span_id": f"s{step}", "parent_span_id": "r", "type": "tool", "name": f"tool.step_{step}"}
        for step in range(1, span_count)
    ]
    return {"trace_id": f"{number:032x}", "timestamp": began, "service_name": "shop", "spans": [root, *steps]}


def seconds_on_a_terminal(arguments: list[str], environment: dict[str, str]) -> float:
    screen, terminal = pty.openpty()
    began = time.perf_counter()
    with subprocess.Popen([sys.executable, *arguments], env=environment, stdout=terminal) as process:
        os.close(terminal)
        with suppress(OSError):  # How Linux says that the other side has closed.
            while os.read(screen, 1 << 16):
                pass
    os.close(screen)
    if process.returncode:
        raise SystemExit(f"{arguments} exited with {process.returncode}")
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as home:
        environment = {"HOME": home, "PYTHONPATH": str(SOURCE), "PATH": os.defpath, "COLUMNS": "120"}
        with listening([*PILOTHOUSE, "serve", "--port"], environment) as (port, _):
            url = f"http://127.0.0.1:{port}"
            traces = [trace(0, 5000), *(trace(number, 8) for number in range(1, 2000))]
            httpx.post(f"{url}/api/traces", json={"traces": traces}, timeout=120, trust_env=False).raise_for_status()
            login = [sys.executable, *PILOTHOUSE, "login", "--url", url]
            subprocess.run(login, env=environment, input=b"", capture_output=True, check=True)
            timed = {FLOOR: ["-c", FLOOR]} | {command: [*PILOTHOUSE, *command.split()] for command, _ in COMMANDS}
            times: dict[str, list[float]] = {name: [] for name in timed}
            for _ in range(rounds + 1):
                for name, arguments in timed.items():
                    times[name].append(seconds_on_a_terminal(arguments, environment))
    floor = median(times[FLOOR][1:])  # The first round compiles.
    print(f"{FLOOR:<48}{floor * 1000:6.0f} ms")
    for command, target in COMMANDS:
        taken = median(times[command][1:])
        label = command.replace(f"{1:032x}", "(8 spans)").replace(f"{0:032x}", "(5,000 spans)")
        print(f"{label:<48}{taken * 1000:6.0f} ms {taken / floor:5.2f}x" + (f"  (at most {target}x)" if target else ""))


if __name__ == "__main__":
    main()
