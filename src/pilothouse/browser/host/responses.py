"""The style sheets and small images that a session has loaded. A recording takes them from here, and fetches none."""

import asyncio
import base64
import re
import time

from playwright.async_api import BrowserContext, Request

from pilothouse.browser.host.tasks import in_background

MOST_KEPT, MOST_CHARACTERS, LARGEST_IMAGE = 1000, 20_000_000, 64 * 1024
# Reading takes the browser's time too, so a gallery gives only its first images.
MOST_AT_ONCE = {"stylesheet": 200, "image": 20}
LOAD_SECONDS = 10
# Word of a request comes a moment after its element is on the page.
ELEMENT_SECONDS = 0.25


class Responses:
    def __init__(self, context: BrowserContext) -> None:
        # By the kind and the address: a sheet's text, or an image as a `data:` address.
        self._kept: dict[tuple[str, str], str] = {}
        # When each that is being read was asked for.
        self._loading: dict[asyncio.Task[None], float] = {}
        context.on("request", self._requested)

    def sheet(self, address: str) -> str | None:
        return self._kept.get(("stylesheet", address.partition("#")[0]))

    def image(self, address: str) -> str | None:
        return self._kept.get(("image", address.partition("#")[0]))

    def settled_until(self) -> float:
        """What a page showed after this time may need a response that is still on its way."""
        now = time.time()
        return min((at - ELEMENT_SECONDS for at in self._loading.values() if now - at < LOAD_SECONDS), default=now)

    def _requested(self, request: Request) -> None:
        if len(self._loading) >= MOST_AT_ONCE.get(request.resource_type, 0):
            return
        first = request
        while first.redirected_from:
            first = first.redirected_from
        # A response is gone once its page is, so it is read before it is known to be needed.
        if (key := (request.resource_type, first.url)) not in self._kept:
            reading = in_background(self._read(key, request))
            self._loading[reading] = time.time()
            reading.add_done_callback(self._loading.pop)

    async def _read(self, key: tuple[str, str], request: Request) -> None:
        if not ((response := await request.response()) and response.ok):
            return
        if request.resource_type == "stylesheet":
            self._kept[key] = (await response.body()).decode("utf-8-sig", "replace")
        elif (kind := re.match(r"image/[\w.+-]+", response.headers.get("content-type", ""))) and (
            (await request.sizes())["responseBodySize"] <= LARGEST_IMAGE
            and len(body := await response.body()) <= LARGEST_IMAGE
        ):
            self._kept[key] = f"data:{kind[0]};base64,{base64.b64encode(body).decode()}"
        while len(self._kept) > MOST_KEPT or sum(map(len, self._kept.values())) > MOST_CHARACTERS:
            del self._kept[next(iter(self._kept))]
