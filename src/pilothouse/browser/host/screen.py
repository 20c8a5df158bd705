"""The one capture that serves all of a session's watchers."""

import asyncio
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
        if tab.dialog is None:
            with suppress(*FAILURES):
                shot = await asyncio.wait_for(tab.send("Page.captureScreenshot", _JPEG), CAPTURE_SECONDS)
                return Frame(next(self._numbers), b64decode(shot["data"]), *VIEWPORT)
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
        devtools = await tab.devtools()

        def receive(event: dict[str, Any]) -> None:
            in_background(devtools.send("Page.screencastFrameAck", {"sessionId": event["sessionId"]}))
            # While a popup's window is being resized, its frames do not match the points that clicks have.
            if (round(event["metadata"]["deviceWidth"]), round(event["metadata"]["deviceHeight"])) == VIEWPORT:
                self._show(b64decode(event["data"]))

        devtools.on("Page.screencastFrame", receive)
        try:
            # Without `sendLastFrame`, the end of a burst is lost if its acknowledgements are late.
            in_background(devtools.send("Page.startScreencast", _JPEG | {"sendLastFrame": True}))
            while True:
                await asyncio.sleep(TITLE_SECONDS)
                tab.refresh_title()
                if self.frame is None and tab.dialog is None:
                    first = await self.capture(tab)
                    self._show((self.frame or first).data)
        finally:
            devtools.remove_listener("Page.screencastFrame", receive)
            in_background(devtools.send("Page.stopScreencast"))

    def _show(self, data: bytes) -> None:
        if self.frame is None or self.frame.data != data:
            self.frame = Frame(next(self._numbers), data, *VIEWPORT)
            self.changed()
