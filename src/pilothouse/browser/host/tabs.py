"""A session's tabs and popups, and which of them is current. There is always one."""

import asyncio
from collections.abc import Callable
from itertools import count

from playwright.async_api import BrowserContext, Dialog, Page

from pilothouse.browser import protocol
from pilothouse.browser.host.errors import Refusal
from pilothouse.browser.host.tab import Prepare, Tab
from pilothouse.browser.host.tasks import in_background

MOST_TABS = 20


class Tabs:
    current: Tab

    def __init__(self, context: BrowserContext, changed: Callable[[], None], on_crash: Callable[[], None]) -> None:
        self._context, self._tell, self._on_crash = context, changed, on_crash
        self._open: dict[Page, Tab] = {}
        self._numbers = count(1)
        self._is_stopped = False
        self._replacing: asyncio.Task[Tab] | None = None
        self.prepare: Prepare | None = None
        # Set while the current tab shows a dialog.
        self.blocked = asyncio.Event()
        context.on("page", self._add)
        context.on("dialog", self._show_dialog)

    @property
    def all(self) -> list[Tab]:
        return list(self._open.values())

    @property
    def lasting_url(self) -> str:
        """Where to open again. A sign-in popup is of no use without its opener."""
        tab = self.current
        while tab.is_popup and tab.opener in self._open:
            tab = self._open[tab.opener]
        return tab.url

    def listed(self) -> list[protocol.Tab]:
        return [protocol.Tab(tab.id, tab.url, tab.title, tab is self.current) for tab in self.all]

    async def new(self) -> Tab:
        if len(self._open) >= MOST_TABS:
            raise Refusal(f"{MOST_TABS} tabs are open. Close one first.")
        tab = self._open[await self._context.new_page()]
        await tab.devtools()
        return tab

    def select(self, number: int) -> None:
        self._make_current(self._numbered(number))

    async def close(self, number: int) -> None:
        await self._numbered(number).page.close()
        await self.ready()

    async def ready(self) -> Tab:
        """The current tab, once a last tab that closed has been replaced."""
        if self._replacing and not self._replacing.done():
            await asyncio.shield(self._replacing)
        return self.current

    def stop(self) -> None:
        self._is_stopped = True

    def _numbered(self, number: int) -> Tab:
        if tab := next((tab for tab in self.all if tab.id == number), None):
            return tab
        raise Refusal(f"There is no tab {number}.")

    def _add(self, page: Page) -> None:
        if page in self._open or page.is_closed():
            return
        if len(self._open) >= MOST_TABS:
            in_background(page.close())
            return
        self._open[page] = Tab(next(self._numbers), page, self._changed, self.prepare)
        page.on("close", self._remove)
        page.on("crash", lambda _: self._on_crash())
        self._make_current(self._open[page])

    def _remove(self, page: Page) -> None:
        tab = self._open.pop(page)
        if self._is_stopped:
            return
        if not self._open:
            tab.dialog = None
            self._replacing = in_background(self.new())
        elif tab is self.current:
            self._make_current(self._open[tab.opener] if tab.opener in self._open else self.all[-1])
        self._changed()

    def _show_dialog(self, dialog: Dialog) -> None:
        if dialog.page:
            self._add(dialog.page)
        if dialog.page is None or (tab := self._open.get(dialog.page)) is None:
            in_background(dialog.dismiss())
            return
        tab.set_dialog(dialog)
        # A popup may share its opener's thread, so a dialog in either would stop the other for no visible reason.
        if tab.opener is self.current.page or self.current.opener is tab.page:
            self._make_current(tab)

    def _make_current(self, tab: Tab) -> None:
        self.current = tab
        in_background(tab.page.bring_to_front())
        self._changed()

    def _changed(self) -> None:
        if self.current.dialog:
            self.blocked.set()
        else:
            self.blocked.clear()
        self._tell()
