"""Keeps a session's tabs on one app."""

import asyncio
from html import escape
from typing import Any
from urllib.parse import urljoin

from playwright.async_api import CDPSession, Frame, Page

from pilothouse.browser.host.errors import Refusal
from pilothouse.browser.host.tabs import Tabs
from pilothouse.browser.host.tasks import in_background
from pilothouse.browser.origins import origin_of

CLOSE_SECONDS = 10


class Pinning:
    def __init__(self, origin: str, tabs: Tabs) -> None:
        self.origin, self._tabs = origin, tabs
        self._rule = f"This browser opens only {origin}."
        # Why a navigation was stopped, since the agent's action began.
        self.refusal: str | None = None
        self._closing: dict[Page, asyncio.Task[None]] = {}

    def resolve(self, url: str) -> str:
        if origin_of(address := urljoin(self.origin, url.strip())) != self.origin:
            raise Refusal(f"{self._rule} Give a path, such as /orders.")
        return address

    async def hold(self, page: Page, devtools: CDPSession) -> None:
        """A request for another site's page is stopped unsent. A popup's first is too early, so that is closed."""
        page.on("framenavigated", self._arrived)
        if page.url.startswith("chrome-error:") or not self._allows(page.url):
            return self._close(page)
        main_frame = (await devtools.send("Target.getTargetInfo"))["targetInfo"]["targetId"]

        def decide(paused: dict[str, Any]) -> None:
            request = {"requestId": paused["requestId"]}
            if paused["frameId"] != main_frame or self._allows(paused["request"]["url"]):
                in_background(devtools.send("Fetch.continueRequest", request))
            elif "redirectedRequestId" in paused:
                self._close(page)
            else:
                self.refusal = f"That leads to another site. {self._rule}"
                in_background(devtools.send("Fetch.failRequest", request | {"errorReason": "Aborted"}))

        devtools.on("Fetch.requestPaused", decide)
        await devtools.send("Fetch.enable", {"patterns": [{"resourceType": "Document"}]})
        return None

    async def settled(self) -> None:
        """Until no tab is open that went elsewhere, so that none is read."""
        await asyncio.wait([self._tabs.current.connected], timeout=CLOSE_SECONDS)
        if self._closing:
            await asyncio.wait(self._closing.values(), timeout=CLOSE_SECONDS)

    def _allows(self, url: str) -> bool:
        return url.startswith("about:") or not url or origin_of(url.removeprefix("blob:")) == self.origin

    def _arrived(self, frame: Frame) -> None:
        if frame.parent_frame is None and not (frame.url.startswith("chrome-error:") or self._allows(frame.url)):
            self._close(frame.page)

    def _close(self, page: Page) -> None:
        self.refusal = f"The tab went to another site, so it was closed. {self._rule}"
        if page not in self._closing:
            self._closing[page] = in_background(self._replace(page, self.refusal))

    async def _replace(self, page: Page, why: str) -> None:
        """A person has no address bar, so the tab that follows the last one leads back."""
        try:
            is_last = len(self._tabs.all) == 1
            await page.close()
            if is_last:
                way_back = f'<a href="{escape(self.origin)}">Back to the app</a>'
                await (await self._tabs.ready()).page.set_content(f"<p>{escape(why)}</p><p>{way_back}</p>")
        finally:
            del self._closing[page]
