"""What a session's pages showed, logged and went to. A page has a say only in its own rrweb events."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

import msgspec
from playwright.async_api import BrowserContext, Frame, Page

from pilothouse.browser import protocol
from pilothouse.browser.hiding import hider
from pilothouse.browser.host.errors import FAILURES
from pilothouse.browser.host.filming import Film, now_ms
from pilothouse.browser.host.inlining import Inliner
from pilothouse.browser.host.logbook import LONGEST_ENTRY, follow_console
from pilothouse.browser.host.responses import Responses
from pilothouse.browser.host.secrets import HIDDEN, SHORTEST, Secrets
from pilothouse.browser.host.tabs import Tabs
from pilothouse.browser.host.tasks import in_background

# Of each kind between two drains, so that a page that logs in a loop does not use up its recording.
MOST_NOTES = 100
LONGEST_NOTE = 2000
# A page may repeat a key stroke before word of it has come from the field.
TYPING_DELAY_MS = 300
FLUSH_SECONDS = 0.2
# rrweb follows the frames of the same origin from the top one. In Chromium's error page it crashes the tab.
_IS_RECORDED = "window === top && location.protocol !== 'chrome-error:'"


class Recorder:
    def __init__(self, context: BrowserContext, tabs: Tabs, secrets: Secrets) -> None:
        self._context, self._tabs, self._secrets = context, tabs, secrets
        self._responses = Responses(context)
        self._film = Film(Inliner(self._responses))
        self._notes: dict[str, list[dict[str, Any]]] = {"console": [], "marker": []}
        self._shown: Page | None = None
        self._addresses: dict[Page, str] = {}
        self._is_stopped = False

    async def start(self, script: str | None) -> None:
        self._context.on("page", self._opened)
        follow_console(self._context, self._log)
        if script:
            await self._context.expose_binding("__pilothouseRecorded", self._recorded)
            await self._context.add_init_script(f"if ({_IS_RECORDED}) {{\n{script}\n}}")

    def follow_current_tab(self) -> None:
        if (tab := self._tabs.current).page is self._shown:
            return
        self._shown = tab.page
        self._film.cut()
        self._tell(tab.page, "snapshot")
        if tab.page in self._addresses:
            self._mark("tab", self._addresses[tab.page])

    async def drain(self, command: protocol.Drain) -> protocol.Recorded:
        page = self._tabs.current.page
        if command.is_last and not self._is_stopped:
            await asyncio.wait([self._tell(page, "flush")], timeout=FLUSH_SECONDS)
            self._mark("closed", self._addresses.get(page, ""))
            self._is_stopped = True
        notes_until = film_until = now_ms()
        if not self._is_stopped:
            notes_until -= TYPING_DELAY_MS * self._secrets.is_person_typing
            film_until = min(notes_until, int(self._responses.settled_until() * 1000))
            if command.afresh or self._film.has_overflowed:
                self._film.has_overflowed = False
                self._tell(page, "snapshot")
        hide, film = hider(self._secrets.with_unfinished(), HIDDEN, SHORTEST), b"[]"
        with suppress(RecursionError):
            film = msgspec.json.encode(self._film.take(film_until, hide))
        return protocol.Recorded(film, self._take_notes(notes_until, hide), self._secrets.typed)

    def _take_notes(self, until_ms: int, hide: Callable[[str], str]) -> list[dict[str, Any]]:
        taken = [note for held in self._notes.values() for note in held if note["timestamp"] <= until_ms]
        for held in self._notes.values():
            held[:] = [note for note in held if note["timestamp"] > until_ms]
        for note in taken:  # Hiding comes before cutting, which could leave half of a secret.
            key = "message" if note["kind"] == "console" else "url"
            note["data"][key] = hide(note["data"][key])[:LONGEST_NOTE]
        return taken

    def _recorded(self, source: dict[str, Any], batch: object = None, *_: object) -> None:
        page: Page = source["page"]
        if self._is_stopped:
            self._tell(page, "end")
        elif source["frame"] is page.main_frame and page is self._shown and isinstance(batch, str):
            self._film.add(batch)

    def _tell(self, page: Page, what: str) -> asyncio.Task[Any]:
        return in_background(page.evaluate(f"void window.__pilothouseCapture?.{what}()"))

    def _opened(self, page: Page) -> None:
        self._addresses[page] = _bare(page.url)
        self._mark("opened", self._addresses[page])
        page.on("framenavigated", self._navigated)
        page.on("close", lambda _: self._mark("closed", self._addresses.pop(page)))

    def _navigated(self, frame: Frame) -> None:
        with suppress(*FAILURES):
            for tab in self._tabs.all:
                if frame is tab.page.main_frame and (address := _bare(tab.url)) != self._addresses.get(tab.page):
                    self._addresses[tab.page] = address
                    self._mark("navigated", address)

    def _log(self, level: str, message: str) -> None:
        if level != "info":
            self._note("console", {"level": level, "message": protocol.sendable(message)})

    def _mark(self, type: str, address: str) -> None:
        self._note("marker", {"type": type, "url": address})

    def _note(self, kind: str, data: dict[str, str]) -> None:
        if not self._is_stopped and len(self._notes[kind]) < MOST_NOTES:
            self._notes[kind].append({"kind": kind, "timestamp": now_ms(), "data": data})


def _bare(address: str) -> str:
    """Without the parts that may hold a secret: the user, the query and the fragment."""
    with suppress(ValueError):
        if (parts := urlsplit(address)).scheme in ("http", "https"):
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"[:LONGEST_ENTRY]
    return "about:blank" if address.startswith("about:") or not address else f"{address.partition(':')[0]}:"
