"""A run of 50 browser actions on an instant model, recorded and not, in turns: `python benchmarks/recording.py`."""

import argparse
import asyncio
import os
import shutil
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from mock_model import ACTIONS, SHOP_AT
from runs import HERE, Connection, listening

# `python -m http.server` would bury the figures under a line for each request.
SERVE_FOLDER = """import http.server as h, os, sys
os.chdir(sys.argv[1])
h.SimpleHTTPRequestHandler.log_message = lambda *_: None
h.ThreadingHTTPServer(("127.0.0.1", int(sys.argv[2])), h.SimpleHTTPRequestHandler).serve_forever()"""


def write_shop(folder: str, rows: int) -> None:
    products = "".join(
        f"<tr class=r{n}><td>Rope {n}<td>{n % 40 + 4} mm<td><b>${n * 3}.50</b><td>In stock" for n in range(rows)
    )
    Path(folder, "shop.css").write_text("".join(f".r{n} td {{ padding: 4px {n % 9}px }}\n" for n in range(rows * 10)))
    Path(folder, "shop.html").write_text(
        f"""<!doctype html><title>Shop</title><link rel=stylesheet href=shop.css><input aria-label=Search>
        <button onclick="basket.append('One rope. ')">Add</button> <a href="shop.html?page=2">Next</a>
        <p id=basket></p><table>{products}</table>"""
    )


async def shop(port: int, site: str, *, is_recorded: bool) -> float:
    http = await Connection.open(port)
    body = {"name": f"Shopper {time.time()}", "model": "mock-0", "tools": ["browser"], "limits": {"max_turns": 100}}
    agent = (await http.call("/api/agents", {"agent": body}))["agent"]
    began = time.perf_counter()
    run = (await http.call(f"/api/agents/{agent['id']}/test", {"prompt": SHOP_AT + site}))["run"]
    took = time.perf_counter() - began
    if run["status"] != "complete" or any(entry["status"] == "error" for entry in run["logs"]):
        raise RuntimeError(f"A run is {run['status']}, or one of its actions failed: {run['error']}")
    if is_recorded:
        recording = (await http.call(f"/api/session_recordings/{run['id']}"))["recording"]
        if recording["event_count"] < 2 * ACTIONS:
            raise RuntimeError("The pages were not recorded. Run `make web` first.")
    return took


async def compare(plain: int, recorded: int, site: str, rounds: int) -> str:
    pairs = [
        (await shop(plain, site, is_recorded=False), await shop(recorded, site, is_recorded=True))
        for _ in range(rounds + 1)
    ][1:]  # The first starts Chromium.
    without, with_it = (median(times) for times in zip(*pairs, strict=True))
    added = sorted(second / first - 1 for first, second in pairs)
    return f"{without:.2f} s, recorded {with_it:.2f} s: {median(added):+.1%} ({added[0]:+.1%} to {added[-1]:+.1%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--rows", type=int, nargs="+", default=[20, 200], help="of the shop's table, 6 elements each")
    options = parser.parse_args()
    chromium = os.environ.get("PILOTHOUSE_BROWSER_PATH") or shutil.which("chromium") or "google-chrome"
    with tempfile.TemporaryDirectory() as home, ExitStack() as servers:
        site_port, _ = servers.enter_context(listening(["-c", SERVE_FOLDER, home], {}))
        model_port, _ = servers.enter_context(listening(["mock_model.py"], {}))
        environment = {"HOME": home, "PYTHONPATH": str(HERE.parent / "src"), "PATH": os.defpath}
        environment |= {"OPENAI_BASE_URL": f"http://127.0.0.1:{model_port}/v1", "OPENAI_API_KEY": "mock"}
        environment |= {"PILOTHOUSE_ALLOW_PRIVATE_HOSTS": f"127.0.0.1:{site_port}", "PILOTHOUSE_BROWSER_PATH": chromium}

        def console(records: str) -> int:
            serve = ["-m", "pilothouse", "serve", "--data-dir", f"{home}/{records}", "--port"]
            settings = environment | {"PILOTHOUSE_CAPTURE_AGENT_BROWSERS": records}
            return servers.enter_context(listening(serve, settings))[0]

        plain, recorded = console("false"), console("true")
        for rows in options.rows:
            write_shop(home, rows)
            outcome = asyncio.run(compare(plain, recorded, f"http://127.0.0.1:{site_port}", options.rounds))
            print(f"{ACTIONS} actions on pages of {rows} rows: {outcome}", flush=True)


if __name__ == "__main__":
    main()
