"""Times the workbench in Chromium on a long conversation, beside one of a single turn.

    python benchmarks/workbench.py [--turns 1000]

A turn is a real run: a question, and an answer in Markdown with a list and a table. Build the web app first.
"""

import argparse
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median, quantiles

import httpx
from playwright.sync_api import Browser, Page, sync_playwright

REPEATS = 5
SENTENCE = "And which of the regions grew fastest in the second quarter of the year? "
APP = """
from pilothouse import LocalOnly, Pilothouse

console = Pilothouse(auth=LocalOnly())


def answer(prompt: str) -> str:
    table = "| Region | Revenue |\\n|---|---|\\n| EMEA | 1,240,000 |\\n| APAC | 710,000 |"
    return f"**EMEA** led.\\n\\n- Up 11% on the quarter\\n- 113 deals\\n\\n{table}\\n\\nThat answers {prompt}"


console.add_agent("Analyst", answer)
"""
# From each key to the end of the frame that shows it.
WATCH_KEYS = """() => {
    window.delays = [];
    const note = (since) => delays.push(performance.now() - since);
    onkeydown = ({timeStamp}) => requestAnimationFrame(() => setTimeout(note, 0, timeStamp));
}"""
# When the frame ends that first has this text in the conversation's last turns.
SHOWN_AT = """(text) => new Promise(function look(resolve) {
    const newest = [...document.querySelectorAll("[aria-label=Conversation] article")].slice(-2);
    const shown = newest.some((turn) => turn.textContent.includes(text));
    requestAnimationFrame(() => (shown ? setTimeout(() => resolve(performance.now())) : look(resolve)));
})"""


@contextmanager
def serving(app: str = APP) -> Iterator[httpx.Client]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    with tempfile.TemporaryDirectory() as home:
        Path(home, "timed.py").write_text(app)
        command = [sys.executable, "-m", "pilothouse", "serve", "--app", "timed:console", "--port", str(port)]
        env = {"HOME": home, "PYTHONPATH": str(Path(__file__).resolve().parents[1] / "src")}
        server = subprocess.Popen(command, cwd=home, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        try:
            with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as http:
                while not is_ready(http):
                    if server.poll() is not None:
                        raise SystemExit("The console did not start.")
                    time.sleep(0.1)
                yield http
        finally:
            server.terminate()
            server.wait()


def is_ready(http: httpx.Client) -> bool:
    with suppress(httpx.TransportError):
        return http.get("/healthz").is_success
    return False


def converse(http: httpx.Client, turns: int) -> str:
    """The workbench's address for a new conversation of that length."""
    agent = f"/agents/{http.get('/api/agents').json()['agents'][0]['id']}"
    conversation = http.post(f"/api{agent}/conversations").json()["conversation"]["id"]
    for left in reversed(range(turns)):
        question = {"prompt": f"question {left or 'last'}", "context_id": conversation}
        http.post(f"/api{agent}/test", json=question).raise_for_status()
    return f"{http.base_url}{agent}/run?conversation={conversation}"


def typing(page: Page) -> tuple[float, float]:
    field = page.get_by_label("Message", exact=True)
    page.evaluate(WATCH_KEYS)
    field.press_sequentially(SENTENCE * 2, delay=30)
    delays = page.evaluate("delays")
    field.clear()
    return median(delays), quantiles(delays, n=20)[-1]


def sending(page: Page) -> float:
    delays = []
    for _ in range(REPEATS):
        text = f"question {time.time_ns()}"
        page.fill("textarea", text)
        page.wait_for_selector("[aria-label='New message'] [type=submit]:enabled")
        page.evaluate(WATCH_KEYS)
        page.keyboard.press("Control+Enter")
        page.evaluate(SHOWN_AT, f"That answers {text}")
        delays.append(page.evaluate("delays.at(-1)"))
    return median(delays)


def measure(browser: Browser, address: str) -> dict[str, float]:
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    openings = []
    for _ in range(REPEATS):
        page.goto(address, wait_until="commit")
        openings.append(page.evaluate(SHOWN_AT, "That answers question last"))
    figures = {"Open, from the address to the last answer": median(openings)}
    figures["A key, median"], figures["A key, 95th percentile"] = typing(page)
    figures["Run, until the message shows"] = sending(page)
    while (earlier := page.locator("button", has_text="Show earlier messages")).count():
        before = earlier.text_content()
        earlier.click()
        page.wait_for_selector(f"button:text-is('{before}')", state="detached")
    figures["A key with every turn loaded, median"], figures["The same, 95th percentile"] = typing(page)
    figures["Run with every turn loaded"] = sending(page)
    page.close()
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=1000)
    turns = parser.parse_args().turns
    path = os.environ.get("PILOTHOUSE_BROWSER_PATH") or shutil.which("chromium")
    with serving() as http, sync_playwright() as playwright:
        addresses = converse(http, 1), converse(http, turns)
        browser = playwright.chromium.launch(executable_path=path)
        short, long = (measure(browser, address) for address in addresses)
    print(f"| Milliseconds | 1 turn | {turns:,} turns | Ratio |\n|---|---|---|---|")
    for name, ms in long.items():
        print(f"| {name} | {short[name]:.0f} | {ms:.0f} | {ms / short[name]:.1f}x |")


if __name__ == "__main__":
    main()
