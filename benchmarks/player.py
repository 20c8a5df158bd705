"""Times the browser's replay in Chromium on a recording at the cap, beside one a hundredth of its size.

    python benchmarks/player.py [--events 100000]

The page is a table of 500 rows whose cells change, which is scrolled and pointed at. It has one snapshot, at its start,
which is the worst case for a seek. Build the web app first.
"""

import argparse
import os
import shutil
import time
from itertools import count
from typing import Any

import httpx
from playwright.sync_api import Browser, sync_playwright
from workbench import serving

ROWS, BATCH, EVERY_MS = 500, 1000, 20
HEADING, FIRST_CELL = 6, 10
WATCH_TASKS = """window.longest = 0;
new PerformanceObserver((tasks) => { longest = Math.max(longest, ...tasks.getEntries().map((task) => task.duration)) })
    .observe({type: "longtask"})"""
# When the frame ends that first shows a step in this range.
SHOWN_AT = """([from, to]) => new Promise(function look(resolve) {
    const page = document.querySelector("iframe")?.contentDocument?.querySelector("iframe")?.contentDocument;
    const step = Number(page?.querySelector("h1")?.textContent);
    requestAnimationFrame(() => (step >= from && step <= to ? resolve(performance.now()) : look(resolve)));
})"""
LOADED_AT = """Math.max(...performance.getEntriesByType("resource")
    .filter(({name}) => name.includes("session_recordings") && name.includes("/events")).map((r) => r.responseEnd))"""

Json = dict[str, Any]


def element(id: int, tag: str, *children: Json) -> Json:
    return {"type": 2, "id": id, "tagName": tag, "attributes": {}, "childNodes": list(children)}


def text(id: int, content: str) -> Json:
    return {"type": 3, "id": id, "textContent": content}


def snapshot() -> Json:
    ids = count(FIRST_CELL + ROWS)
    cells = [element(next(ids), "td", text(FIRST_CELL + row, "Waiting")) for row in range(ROWS)]
    table = element(7, "table", *(element(next(ids), "tr", cell) for cell in cells))
    body = element(4, "body", element(5, "h1", text(HEADING, "0")), table)
    document = {"type": 0, "id": 1, "childNodes": [element(2, "html", element(3, "head"), body)]}
    return {"type": 2, "data": {"node": document, "initialOffset": {"top": 0, "left": 0}}}


def change(step: int) -> Json:
    if step % 20 == 5:
        return {"type": 3, "data": {"source": 3, "id": 1, "x": 0, "y": step % 400}}
    if step % 5 == 1:
        return {"type": 3, "data": {"source": 1, "positions": [{"x": step % 900, "y": 300, "id": 7, "timeOffset": 0}]}}
    texts = [{"id": HEADING, "value": str(step)}, {"id": FIRST_CELL + step % ROWS, "value": f"Order {step} shipped"}]
    return {"type": 3, "data": {"source": 0, "texts": texts, "attributes": [], "removes": [], "adds": []}}


def record(http: httpx.Client, size: int) -> str:
    """The address of a new recording with that many events."""
    agent = http.get("/api/agents").json()["agents"][0]["id"]
    conversation = http.post(f"/api/agents/{agent}/conversations").json()["conversation"]["id"]
    id = http.post("/api/session_recordings", json={"agent_context_id": conversation}).json()["recording"]["id"]
    meta = {"type": 4, "data": {"href": "https://shop.example/orders", "width": 1280, "height": 720}}
    events = [meta, snapshot(), *map(change, range(2, size))]
    start = int(time.time() * 1000) - size * EVERY_MS
    stamped = [{"kind": "rrweb", "timestamp": start + n * EVERY_MS, "data": data} for n, data in enumerate(events)]
    for first in range(0, size, BATCH):
        batch = {"sent_at": int(time.time() * 1000), "recording_events": stamped[first : first + BATCH]}
        http.post(f"/api/session_recordings/{id}/events", json=batch).raise_for_status()
    return f"{http.base_url}/replay/{id}"


def measure(browser: Browser, address: str, size: int) -> dict[str, float]:
    page = browser.new_page(viewport={"width": 1440, "height": 900})
    page.add_init_script(WATCH_TASKS)
    page.goto(address, wait_until="commit")
    figures = {"Open, from the address to the first picture": page.evaluate(SHOWN_AT, [0, size])}
    page.keyboard.press("End")
    page.evaluate(SHOWN_AT, [size - 2, size])
    figures["Open, until every event has loaded"] = page.evaluate(LOADED_AT)
    for name, key, steps in [
        ("Seek to the start", "Home", [0, 2]),
        ("Seek from there to the end", "End", [size - 2, size]),
        ("Seek one second back from the end", "ArrowLeft", [size - 55, size - 45]),
    ]:
        began = page.evaluate("performance.now()")
        page.keyboard.press(key)
        figures[name] = page.evaluate(SHOWN_AT, steps) - began
    figures["The longest task, or 50 if none was longer"] = max(page.evaluate("longest"), 50)
    page.close()
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=100_000)
    events = parser.parse_args().events
    sizes = events // 100, events
    path = os.environ.get("PILOTHOUSE_BROWSER_PATH") or shutil.which("chromium")
    with serving() as http, sync_playwright() as playwright:
        addresses = [record(http, size) for size in sizes]
        browser = playwright.chromium.launch(executable_path=path)
        small, large = (measure(browser, address, size) for address, size in zip(addresses, sizes, strict=True))
    print(f"| Milliseconds | {sizes[0]:,} events | {events:,} events | Ratio |\n|---|---|---|---|")
    for name, ms in large.items():
        print(f"| {name} | {small[name]:.0f} | {ms:.0f} | {ms / small[name]:.1f}x |")


if __name__ == "__main__":
    main()
