"""Puts in a recording the style sheets that a page may not read, from the responses that the browser got anyway."""

import asyncio
import re
import time
from contextlib import suppress
from urllib.parse import urljoin

from playwright.async_api import BrowserContext, Request

from pilothouse.browser.host.tasks import in_background

MOST_SHEETS, MOST_CHARACTERS, MOST_IMPORTS = 500, 20_000_000, 50
LOAD_SECONDS = 10
# Word of a request comes a moment after its link is on the page.
LINK_SECONDS = 0.25
_IMPORT = re.compile(
    r"""@import\s*+(?:url\(\s*+)?(?:(["'])([^"']{1,2000})\1|([^"'()\s]{1,2000}+))\s*+\)?([^;{}]{0,200}+);"""
)


class Sheets:
    def __init__(self, context: BrowserContext) -> None:
        self._texts: dict[str, str] = {}
        # When each that is being read was asked for.
        self._loading: dict[asyncio.Task[None], float] = {}
        context.on("request", self._requested)

    def settled_until(self) -> float:
        """What a page showed after this time may need a sheet that is still on its way."""
        now = time.time()
        return min((at - LINK_SECONDS for at in self._loading.values() if now - at < LOAD_SECONDS), default=now)

    def inline(self, attributes: dict[str, object], *, is_link: bool) -> int:
        """Into an element as rrweb has it. Gives the length of its styles."""
        css, address = attributes.get("_cssText"), attributes.get("href")
        if isinstance(css, str):
            css = self._with_imports(css, "", set())
        elif is_link and isinstance(address, str) and (text := self._texts.get(address.partition("#")[0])):
            css = self._with_imports(text, address, {address})
            del attributes["href"]
        else:
            return 0
        attributes["_cssText"] = css
        return len(css)

    def _with_imports(self, css: str, address: str, seen: set[str]) -> str:
        def replace(found: re.Match[str]) -> str:
            with suppress(ValueError):
                imported = urljoin(address, found[2] or found[3])
                if imported not in seen and len(seen) < MOST_IMPORTS and (text := self._texts.get(imported)):
                    seen.add(imported)
                    return _on_condition(self._with_imports(text, imported, seen), found[4].strip())
            return found[0]

        return _IMPORT.sub(replace, css)

    def _requested(self, request: Request) -> None:
        if request.resource_type != "stylesheet":
            return
        first = request
        while first.redirected_from:
            first = first.redirected_from
        # A response is gone once its page is, so it is read before it is known to be needed.
        if first.url not in self._texts and len(self._loading) < MOST_SHEETS:
            reading = in_background(self._read(first.url, request))
            self._loading[reading] = time.time()
            reading.add_done_callback(self._loading.pop)

    async def _read(self, address: str, request: Request) -> None:
        if (response := await request.response()) and response.ok:
            self._texts[address] = (await response.body()).decode("utf-8-sig", "replace")
        while len(self._texts) > MOST_SHEETS or sum(map(len, self._texts.values())) > MOST_CHARACTERS:
            del self._texts[next(iter(self._texts))]


def _on_condition(css: str, condition: str) -> str:
    """What follows the address in an `@import`."""
    if layer := re.match(r"layer(?:\(([^)]*)\))?\s*", condition):
        return _on_condition(f"@layer {layer[1] or ''} {{{css}}}", condition[layer.end() :])
    return f"@media {condition} {{{css}}}" if condition and not condition.startswith("supports") else css
