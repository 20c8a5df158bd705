"""The one capture that serves all of a session's watchers."""

import asyncio
import struct
from base64 import b64decode
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from typing import Any

from pilothouse.browser.host.errors import FAILURES, Refusal
from pilothouse.browser.host.tab import Tab
from pilothouse.browser.host.tasks import in_background
from pilothouse.browser.protocol import VIEWPORT, Frame

QUALITY = 70
CAPTURE_SECONDS, TITLE_SECONDS = 5, 0.5
_JPEG = {"format": "jpeg", "quality": QUALITY}


class Screen:
    def __init__(self, current: Callable[[], Tab]) -> None:
        self.frame: Frame | None = None
        self._current = current
        self._numbers = count(1)
        self._watchers: set[asyncio.Event] = set()
        self._filmed: Tab | None = None
        self._filming: asyncio.Task[None] | None = None

    @contextmanager
    def watched(self) -> Iterator[asyncio.Event]:
        """The event is set when the frame or the page's state may have changed."""
        self._watchers.add(news := asyncio.Event())
        self._follow()
        try:
            yield news
        finally:
            self._watchers.remove(news)
            self._follow()

    def changed(self) -> None:
        self._follow()
        for news in self._watchers:
            news.set()

    async def capture(self, tab: Tab) -> Frame:
        if shot := await _screenshot(tab):
            return Frame(next(self._numbers), shot, *VIEWPORT)
        # A page that is stopped draws nothing new, but a screencast gives what it last drew.
        with self.watched() as news, suppress(TimeoutError):
            async with asyncio.timeout(CAPTURE_SECONDS):
                while self.frame is None:
                    news.clear()
                    await news.wait()
                return self.frame
        raise Refusal("The page is not drawing. If it shows a dialog, answer that first.")

    def _follow(self) -> None:
        wanted = self._current() if self._watchers else None
        if wanted is self._filmed:
            return
        if self._filming:
            self._filming.cancel()
        self._filmed, self.frame = wanted, None
        self._filming = in_background(self._film(wanted)) if wanted else None

    async def _film(self, tab: Tab) -> None:
        devtools, is_behind = await tab.devtools(), True

        def receive(event: dict[str, Any]) -> None:
            nonlocal is_behind
            in_background(devtools.send("Page.screencastFrameAck", {"sessionId": event["sessionId"]}))
            data, told = b64decode(event["data"]), event["metadata"]
            # While a popup's window is being resized, its frames do not match the points that clicks have.
            is_behind = {_size_of(data), (round(told["deviceWidth"]), round(told["deviceHeight"]))} != {VIEWPORT}
            if not is_behind:
                self._show(data)

        devtools.on("Page.screencastFrame", receive)
        try:
            # Without `sendLastFrame`, the end of a burst is lost if its acknowledgements are late.
            in_background(devtools.send("Page.startScreencast", _JPEG | {"sendLastFrame": True}))
            while True:
                await asyncio.sleep(TITLE_SECONDS)
                tab.refresh_title()
                if is_behind and (shot := await _screenshot(tab)) and is_behind:
                    is_behind = False
                    self._show(shot)
        finally:
            devtools.remove_listener("Page.screencastFrame", receive)
            in_background(devtools.send("Page.stopScreencast"))

    def _show(self, data: bytes) -> None:
        if self.frame is None or self.frame.data != data:
            self.frame = Frame(next(self._numbers), data, *VIEWPORT)
            self.changed()


async def _screenshot(tab: Tab) -> bytes | None:
    if tab.dialog is None:
        with suppress(*FAILURES):
            shot = await asyncio.wait_for(tab.send("Page.captureScreenshot", _JPEG), CAPTURE_SECONDS)
            return data if _size_of(data := b64decode(shot["data"])) == VIEWPORT else None
    return None


def _size_of(jpeg: bytes) -> tuple[int, int]:
    height, width = struct.unpack_from(">HH", jpeg, jpeg.index(b"\xff\xc0") + 5)
    return width, height
