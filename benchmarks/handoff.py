"""The live view beside a bare CDP screencast of the same pages, in one run: `python benchmarks/handoff.py`."""

import asyncio
import json
import os
import random
import shutil
import socket
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import Any

import psutil
from playwright.async_api import async_playwright
from runs import HERE, Connection, listening, timed
from websockets.asyncio.client import connect

CLICKS, SECONDS, VIEWERS = 60, 6, 20
TEXT = "<p>" + "The harbour lights came on one by one as the tide turned. " * 12 + "</p>"
PAGES = {
    "click": f"""<body style="margin:0;height:720px"
        onclick="style.background=`hsl(${{window.n=(window.n||0)+67}} 60% 80%)`">{TEXT * 3}""",
    "animated": f"""<style>@keyframes go {{ to {{ left: 1100px }} }}</style>{TEXT * 3}
        <div style="position:absolute;left:0;padding:80px;background:teal;animation:go 2s linear infinite">""",
}


class Frames:
    """Counts what arrives, from either source."""

    def __init__(self) -> None:
        self.count = 0
        self.arrived = asyncio.Event()

    def add(self) -> None:
        self.count += 1
        self.arrived.set()

    async def each_second(self) -> float:
        await asyncio.sleep(1)
        before = self.count
        await asyncio.sleep(SECONDS)
        return (self.count - before) / SECONDS

    async def after(self, click: Callable[[], Awaitable[Any]]) -> float:
        await asyncio.sleep(random.uniform(0.15, 0.2))  # So that clicks fall anywhere between two of the page's frames.
        self.arrived.clear()
        clicked = asyncio.ensure_future(click())
        took = await timed(asyncio.wait_for(self.arrived.wait(), 5))
        await clicked
        return took


class Viewer:
    def __init__(self, grant: dict[str, Any]) -> None:
        self.frames, self.paused = Frames(), asyncio.Event()
        self.task = asyncio.create_task(self._watch(grant))

    async def _watch(self, grant: dict[str, Any]) -> None:
        async with connect(grant["stream_url"], max_size=None, compression=None) as stream:
            await stream.send(json.dumps({"type": "authenticate", "token": grant["token"]}))
            async for message in stream:
                if isinstance(message, bytes):
                    self.frames.add()
                elif (json.loads(message).get("intervention") or {}).get("state") == "paused":
                    self.paused.set()
                else:
                    self.paused.clear()


class Ours:
    async def open(self, port: int, url: str) -> "Ours":
        self.port, self.http = port, await Connection.open(port)
        [agent] = (await self.http.call("/api/agents?q=Browsing"))["agents"]
        self.run = (await self.http.call(f"/api/agents/{agent['id']}/execute", {"prompt": url}))["run"]["id"]
        await self.until_thinking()
        tools = ["status", "stream", "click", "interrupt", "resume"]
        self.grant = await self.http.call(
            f"/api/runs/{self.run}/browser-access", {"allowed_tools": tools, "max_fps": 30}
        )
        return self

    async def until_thinking(self) -> None:
        while True:
            run = (await self.http.call(f"/api/runs/{self.run}"))["run"]
            if run["error"]:
                raise RuntimeError(run["error"])
            last = run["logs"][-1] if len(run["logs"]) > 4 else {}
            if (last.get("kind"), last.get("status")) == ("llm", "started"):
                return
            await asyncio.sleep(0.05)

    async def command(self, tool: str, **arguments: Any) -> Any:
        return await self.http.call("/browser/control", {"tool": tool, "arguments": arguments}, self.grant["token"])

    async def close(self) -> None:
        await self.http.call(f"/api/runs/{self.run}/cancel", {})


async def bare(browser: Any, url: str) -> tuple[Any, Frames, Callable[[], Awaitable[None]]]:
    page = await browser.new_page(viewport={"width": 1280, "height": 720})
    await page.goto(url)
    session, frames = await page.context.new_cdp_session(page), Frames()

    async def on_frame(frame: dict[str, Any]) -> None:
        frames.add()
        with suppress(Exception):  # The page may have closed.
            await session.send("Page.screencastFrameAck", {"sessionId": frame["sessionId"]})

    session.on("Page.screencastFrame", on_frame)
    await session.send("Page.startScreencast", {"format": "jpeg", "quality": 60})
    return page, frames, lambda: page.mouse.click(600, 500)


def cpu_seconds(processes: list[psutil.Process]) -> float:
    total = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:2])
    return total


async def clicks_and_interrupts(browser: Any, port: int, site: str) -> None:
    page, frames, click = await bare(browser, f"{site}/click.html")
    ours = await Ours().open(port, f"{site}/click.html")
    viewer, acknowledged = Viewer(ours.grant), []
    print(f"A still page: {await viewer.frames.each_second():.1f} frames a second")
    for _ in range(11):
        if acknowledged:
            await ours.command("resume")
            await asyncio.sleep(0.3)
            await ours.until_thinking()
        acknowledged.append(await timed(asyncio.gather(ours.command("interrupt"), viewer.paused.wait())))
    print(f"Interrupt, until paused shows on the stream, while the model thinks: {median(acknowledged):.0f} ms")
    await asyncio.sleep(2)
    pairs = [
        (await frames.after(click), await viewer.frames.after(lambda: ours.command("click", x=600, y=500)))
        for _ in range(CLICKS)
    ]
    theirs, own = (median(times) for times in zip(*pairs, strict=True))
    print(f"Click to changed frame: bare {theirs:.1f} ms, ours {own:.1f} ms, {own / theirs:.2f}x")
    viewer.task.cancel()
    await page.close()
    await ours.close()


async def animation(browser: Any, port: int, site: str, server: psutil.Process) -> None:
    page, frames, _ = await bare(browser, f"{site}/animated.html")
    print(f"Animated, bare: {await frames.each_second():.1f} frames a second")
    await page.close()
    ours, viewers = await Ours().open(port, f"{site}/animated.html"), list[Viewer]()
    for count in (1, VIEWERS):
        viewers += [Viewer(ours.grant) for _ in range(count - len(viewers))]
        await asyncio.sleep(1)
        trees = [[server], server.children(recursive=True)]
        before, began = list(map(cpu_seconds, trees)), time.monotonic()
        slowest = min(await asyncio.gather(*(viewer.frames.each_second() for viewer in viewers)))
        own, capture = ((cpu_seconds(t) - b) / (time.monotonic() - began) for t, b in zip(trees, before, strict=True))
        print(
            f"Animated, {count} watching: at least {slowest:.1f} a second. CPU: browser {capture:.0%}, ours {own:.0%}"
        )
    for viewer in viewers[1:]:
        viewer.task.cancel()
    narrow = socket.socket()
    narrow.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    narrow.connect(("127.0.0.1", port))
    stalled = await connect(ours.grant["stream_url"], sock=narrow, max_size=None, compression=None, ping_interval=None)
    await stalled.send(json.dumps({"type": "authenticate", "token": ours.grant["token"]}))
    stalled.transport.pause_reading()
    for _ in range(2):
        rate = await viewers[0].frames.each_second()
        print(f"Beside a stalled viewer: {rate:.1f} frames a second, server {server.memory_info().rss / 1e6:.1f} MB")
    stalled.transport.abort()
    viewers[0].task.cancel()
    await ours.close()


async def measure(port: int, site: str, server: psutil.Process, chromium: str) -> None:
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=chromium)
        await clicks_and_interrupts(browser, port, site)
        await animation(browser, port, site, server)


def main() -> None:
    chromium = os.environ.get("PILOTHOUSE_BROWSER_PATH") or shutil.which("chromium") or "google-chrome"
    with tempfile.TemporaryDirectory() as home:
        for name, page in PAGES.items():
            Path(home, f"{name}.html").write_text(f"<!doctype html>{page}")
        with (
            listening(["-m", "http.server", "-b", "127.0.0.1", "-d", home], {}) as (site_port, _),
            listening(["mock_model.py"], {}) as (model_port, _),
        ):
            environment = {"HOME": home, "PYTHONPATH": str(HERE.parent / "src"), "PATH": os.defpath}
            environment |= {"OPENAI_BASE_URL": f"http://127.0.0.1:{model_port}/v1", "OPENAI_API_KEY": "mock"}
            environment |= {
                "PILOTHOUSE_ALLOW_PRIVATE_HOSTS": f"127.0.0.1:{site_port}",
                "PILOTHOUSE_BROWSER_PATH": chromium,
            }
            serve = ["-m", "pilothouse", "serve", "--app", "run_app:console", "--port"]
            with listening(serve, environment) as (port, server):
                asyncio.run(measure(port, f"http://127.0.0.1:{site_port}", server, chromium))


if __name__ == "__main__":
    main()
