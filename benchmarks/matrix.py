"""Times an evaluation's page in Chromium on a run of many scenarios by five models, beside one of twenty.

    python benchmarks/matrix.py [--scenarios 2000]

The runs are real, and replayed by the host's adapter: a quarter of the results fail. Build the web app first.
"""

import argparse
import os
import shutil
import time
from statistics import median, quantiles

import httpx
from playwright.sync_api import Browser, Page, sync_playwright
from workbench import serving

REPEATS = 5
FEW = 20
GROUPS = 10
MODELS = ["gpt-5", "gpt-5-mini", "gpt-4o", "claude-sonnet-4-5", "claude-haiku-4-5"]
APP = """
from zlib import crc32

from pilothouse import LocalOnly, Pilothouse


async def replay(scenario, candidate):
    luck = crc32(f"{scenario.key} {candidate.label}".encode()) % 8
    calls = [] if luck == 0 else [{"name": "find_order", "error": luck == 1}]
    output = "Your order left the depot today, and it will be with you on Friday."
    return {"output": output, "tool_calls": calls, "input_tokens": 1200 + luck, "output_tokens": 80}


console = Pilothouse(auth=LocalOnly(), scenario_evaluation_adapter_resolver=lambda evaluation: replay)
console.add_agent("Support", model="gpt-5")
"""
# When the frame ends that first has an element of this selector with this text.
SHOWN_AT = """([selector, text]) => new Promise(function look(resolve) {
    const shown = [...document.querySelectorAll(selector)].some((box) => box.textContent.includes(text));
    requestAnimationFrame(() => (shown ? setTimeout(() => resolve(performance.now())) : look(resolve)));
})"""
# From the next click or Enter, to that.
WATCH = f"""(target) => {{
    window.took = new Promise((resolve) => {{
        const follow = async ({{timeStamp}}) => resolve(await ({SHOWN_AT})(target) - timeStamp);
        for (const type of ["click", "keydown"]) addEventListener(type, follow, {{once: true, capture: true}});
    }});
}}"""
# The time of each frame while it scrolls two rows a frame, and on from the top when it reaches the end.
SCROLL = """async (table) => {
    const box = table.parentElement, frames = [];
    for (let last = performance.now(); frames.length < 200; ) {
        box.scrollTop = (box.scrollTop + 136) % (box.scrollHeight - box.clientHeight);
        await new Promise(requestAnimationFrame);
        frames.push(-last + (last = performance.now()));
    }
    return frames;
}"""
MATRIX, COUNT = "[aria-label=Matrix]", "#scenarios h2 + p"


def evaluate(http: httpx.Client, size: int) -> str:
    """The address of a new suite of that size, once it has run."""
    scenarios = [
        {"key": f"order_{n}", "prompt": f"Where is order {n}?", "group": f"Region {n % GROUPS}", "tools": "find_order"}
        for n in range(size)
    ]
    agent = http.get("/api/agents").json()["agents"][0]["id"]
    fields = {"agent_id": agent, "name": f"{size}", "scenarios": scenarios, "compare_models": MODELS, "max_cost": 1000}
    made = http.post("/api/evaluations", json={"evaluation": fields}).raise_for_status().json()
    path = f"/evaluations/{made['evaluation']['id']}"
    while (run := http.get(f"/api{path}").json()["evaluation"]["latest_run"])["status"] in ("pending", "running"):
        time.sleep(1)
    if run["status"] != "complete":
        raise SystemExit(f"The run did not complete: {run['error_message']}")
    return str(http.base_url.join(path))


def interactions(page: Page, address: str, size: int) -> dict[str, float]:
    page.goto(address, wait_until="commit")
    figures = {"Open, from the address to the matrix": page.evaluate(SHOWN_AT, [MATRIX, "order_0"])}

    def click(selector: str, shows: str, text: str) -> float:
        page.evaluate(WATCH, [shows, text])
        page.click(selector)
        return float(page.evaluate("took"))

    figures["A group's chip"] = click("#scenarios button:has-text('Region 3')", COUNT, " of ")
    figures["All groups again"] = click("#scenarios button:has-text('All')", MATRIX, "order_0")
    figures["Failed only"] = click("#scenarios [type=checkbox]", COUNT, " of ")
    page.click("#scenarios [type=checkbox]")
    page.fill("#scenarios [type=search]", f"order_{size - 1}")
    page.evaluate(WATCH, [COUNT, "1 of "])
    page.keyboard.press("Enter")
    figures["Search"] = page.evaluate("took")
    figures["Open a row, until its answers show"] = click(f"{MATRIX} button", "article", "left the depot")
    return figures


def measure(browser: Browser, address: str, size: int) -> dict[str, float]:
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    rounds = [interactions(page, address, size) for _ in range(REPEATS)]
    figures = {name: median(each[name] for each in rounds) for name in rounds[0]}
    figures["The first opening, with nothing cached"] = next(iter(rounds[0].values()))
    page.goto(address)
    page.locator(MATRIX).evaluate("(table) => table.parentElement.scrollIntoView()")
    frames = page.locator(MATRIX).evaluate(SCROLL)
    figures["A frame while scrolling, median"] = median(frames)
    figures["The same, 95th percentile"] = quantiles(frames, n=20)[-1]
    page.close()
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenarios", type=int, default=2000)
    many = parser.parse_args().scenarios
    path = os.environ.get("PILOTHOUSE_BROWSER_PATH") or shutil.which("chromium")
    with serving(APP) as http, sync_playwright() as playwright:
        addresses = {size: evaluate(http, size) for size in (FEW, many)}
        browser = playwright.chromium.launch(executable_path=path)
        small, large = (measure(browser, address, size) for size, address in addresses.items())
    print(f"| Milliseconds | {FEW} by 5 | {many:,} by 5 | Ratio |\n|---|---|---|---|")
    for name, ms in large.items():
        print(f"| {name} | {small[name]:.0f} | {ms:.0f} | {ms / small[name]:.1f}x |")


if __name__ == "__main__":
    main()
