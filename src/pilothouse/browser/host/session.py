"""One owner's browser: a context of its own, behind a proxy of its own."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from importlib.resources import files
from typing import Any, Self, TypeVar, cast

from playwright.async_api import Browser, BrowserContext, StorageState

from pilothouse.browser.host.errors import FAILURES
from pilothouse.browser.host.logbook import Logbook
from pilothouse.browser.host.ordering import Ordering
from pilothouse.browser.host.pinning import Pinning
from pilothouse.browser.host.proxy import Proxy
from pilothouse.browser.host.recorder import Recorder
from pilothouse.browser.host.screen import Screen
from pilothouse.browser.host.secrets import Secrets
from pilothouse.browser.host.tab import SIZE
from pilothouse.browser.host.tabs import Tabs
from pilothouse.browser.host.tasks import in_background, unless
from pilothouse.browser.host.traffic import Traffic
from pilothouse.browser.protocol import VIEWPORT, Launch, PageState, Saved

T = TypeVar("T")

ELEMENT_SECONDS, LOAD_SECONDS, SAVE_SECONDS = 5, 12, 10
_PAGE_SCRIPT = files(__package__).joinpath("page.js").read_text("utf-8")


class Session:
    def __init__(self, context: BrowserContext, proxy: Proxy, saved: Saved | None) -> None:
        self.context, self.proxy = context, proxy
        self.ended = asyncio.Event()
        self.turn = asyncio.Lock()
        self.epoch = 0
        self.clipboard = ""
        self.ordering = Ordering()
        self.traffic = Traffic(context)
        self.secrets = Secrets(saved.secrets if saved else [])
        self.screen = Screen(lambda: self.tabs.current)
        self.tabs: Tabs = Tabs(context, self._changed, on_crash=self._crashed)
        self.recorder: Recorder | None = None
        self.logbook = Logbook()
        self.pin = saved.pin if saved else None
        self.pinning = Pinning(self.pin.origin, self.tabs) if self.pin else None
        if self.pin and self.pinning:
            self.tabs.prepare, self.secrets.is_person_typing = self.pinning.hold, self.pin.is_headed
            self.logbook.follow(context)
        self._origins = saved.storage.get("origins", []) if saved else []
        context.on("close", lambda _: self._end())

    @classmethod
    async def open(cls, chromium: Browser, proxy: Proxy, saved: Saved | None, launch: Launch) -> Self:
        address, session = await proxy.start(), None
        try:
            context = await chromium.new_context(
                viewport=SIZE,
                proxy={"server": address, "bypass": "<-loopback>"},
                storage_state=cast(StorageState, saved.storage) if saved else None,
                service_workers="block",
                accept_downloads=False,
            )
            session = cls(context, proxy, saved)
            context.set_default_timeout(ELEMENT_SECONDS * 1000)
            context.set_default_navigation_timeout(LOAD_SECONDS * 1000)
            await context.expose_function("__pilothouseTyped", session.secrets.note_typed)
            await context.add_init_script(_PAGE_SCRIPT)
            if launch.records:
                session.recorder = Recorder(context, session.tabs, session.secrets)
                await session.recorder.start(launch.capture_script)
            tab = await session.tabs.new()
        except BaseException:
            proxy.stop()
            if session:
                await session.close()
            raise
        if saved and saved.url.startswith(("http://", "https://")):
            with suppress(*FAILURES):  # The site may be down by now, and the storage is still worth having.
                await session.unless_dialog(tab.page.goto(saved.url, wait_until="domcontentloaded"))
                await session.unless_dialog(tab.read_title())
        return session

    async def close(self) -> None:
        self._end()
        with suppress(*FAILURES):
            await asyncio.wait_for(self.context.close(), ELEMENT_SECONDS)

    def state(self) -> PageState:
        tab = self.tabs.current
        return PageState(tab.url, tab.title, *VIEWPORT, self.tabs.listed(), tab.dialog_shown, tab.files_wanted)

    async def save(self) -> Saved:
        storage = None
        with suppress(*FAILURES):
            async with asyncio.timeout(SAVE_SECONDS):
                storage = None if self.tabs.blocked.is_set() else await self.unless_dialog(self._storage())
        # A page that is blocked cannot give its storage, but the cookies are the browser's.
        whole: dict[str, Any] = dict(storage or {"cookies": await self.context.cookies(), "origins": self._origins})
        self._origins = whole["origins"]
        return Saved(self.tabs.lasting_url, whole, self.secrets.typed, self.pin)

    async def _storage(self) -> StorageState:
        # Playwright may open a hidden page for this, which is left as a blank tab if the call is cancelled.
        return await asyncio.shield(in_background(self.context.storage_state(indexed_db=True)))

    async def unless_dialog(self, work: Coroutine[Any, Any, T]) -> T | None:
        """A dialog stops its page, so whatever waits for the page ends here and gives None."""
        return await unless(self.tabs.blocked, work)

    def _changed(self) -> None:
        self.screen.changed()
        if self.recorder:
            self.recorder.follow_current_tab()

    def _crashed(self) -> None:
        in_background(self.close())

    def _end(self) -> None:
        self.ended.set()
        self.tabs.stop()
        self.proxy.stop()
