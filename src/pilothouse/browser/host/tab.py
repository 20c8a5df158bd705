"""One page, and what is known of it without asking it."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, Literal

from playwright.async_api import CDPSession, Dialog, FileChooser, Frame, Page, Request, ViewportSize

from pilothouse.browser import protocol
from pilothouse.browser.host.errors import FAILURES
from pilothouse.browser.host.pointer import Pointer
from pilothouse.browser.host.tasks import in_background
from pilothouse.browser.patterns import matches

LONGEST_TITLE, LONGEST_MESSAGE = 300, 2000
HUNG_SECONDS, DOWNLOAD_SECONDS, CATCH_UP_SECONDS = 3, 2, 1
NO_CONTENT = (204, 205)
SIZE = ViewportSize(width=protocol.VIEWPORT[0], height=protocol.VIEWPORT[1])

Prepare = Callable[[Page, CDPSession], Awaitable[None]]


class Tab:
    def __init__(self, number: int, page: Page, changed: Callable[[], None], prepare: Prepare | None) -> None:
        self.id, self.page, self._changed = number, page, changed
        self.title = ""
        self.is_popup = page.viewport_size != SIZE
        self.opener: Page | None = None
        self.dialog: Dialog | None = None
        self.chooser: FileChooser | None = None
        # The checkpoints that a person has answered for.
        self.cleared: set[str] = set()
        self.pointer = Pointer(self.send)
        # The last navigation, and whether a download was refused, since the agent's action began.
        self.sought: Request | None = None
        self.download_refused = asyncio.Event()
        self._sought_url = ""
        self._navigation: Request | None = None
        self.connected = in_background(self._connect(prepare))
        page.on("framenavigated", self._navigated)
        page.on("domcontentloaded", self._loaded)
        page.on("filechooser", self.set_chooser)
        page.on("request", self._requested)
        page.on("requestfinished", self._answered)
        page.on("requestfailed", self._answered)
        page.on("download", lambda _: self.download_refused.set())
        self._reading_title: asyncio.Task[None] | None = None

    @property
    def url(self) -> str:
        """For an error page, the address that failed, as in an address bar."""
        is_error = self.page.url.startswith("chrome-error:")
        return self._sought_url if is_error and self._sought_url else self.page.url

    @property
    def dialog_shown(self) -> protocol.Dialog | None:
        if (dialog := self.dialog) is None:
            return None
        message, default = (
            protocol.sendable(text[:LONGEST_MESSAGE]) for text in (dialog.message, dialog.default_value)
        )
        return protocol.Dialog(dialog.type, message, default)

    @property
    def files_wanted(self) -> Literal["one", "many"] | None:
        return None if self.chooser is None else "many" if self.chooser.is_multiple() else "one"

    async def devtools(self) -> CDPSession:
        return await asyncio.shield(self.connected)

    async def send(self, method: str, parameters: dict[str, Any] | None = None) -> dict[str, Any]:
        return await (await self.devtools()).send(method, parameters)

    async def prepare_to_leave(self) -> None:
        """Ends a load that is under way, and a script that would keep the site's next page from its thread."""
        if self._navigation:
            await self.send("Page.stopLoading")
        try:
            await asyncio.wait_for(self.send("Runtime.getIsolateId"), HUNG_SECONDS)
        except TimeoutError:
            await self.send("Runtime.terminateExecution")

    async def catch_up(self) -> None:
        """The page's answer comes after word of all that it did before, however busy the machine is."""
        with suppress(TimeoutError, *FAILURES):
            await asyncio.wait_for(self.send("Runtime.evaluate", {"expression": "0"}), CATCH_UP_SECONDS)

    async def tried_download(self) -> bool:
        """Chromium gives up the navigation first, and only then says that it was a download."""
        if (sought := self.sought) and sought.failure == "net::ERR_ABORTED":
            with suppress(TimeoutError, *FAILURES):
                async with asyncio.timeout(DOWNLOAD_SECONDS):
                    if (response := await sought.response()) and response.status not in NO_CONTENT:
                        await self.download_refused.wait()
        return self.download_refused.is_set()

    def set_dialog(self, dialog: Dialog | None) -> None:
        self.dialog = dialog
        self._changed()

    def set_chooser(self, chooser: FileChooser | None) -> None:
        self.chooser = chooser
        self._changed()

    def refresh_title(self) -> asyncio.Task[None]:
        if self._reading_title is None or self._reading_title.done():
            self._reading_title = in_background(self.read_title())
        return self._reading_title

    async def read_title(self) -> None:
        with suppress(*FAILURES):
            title = protocol.sendable(await self.page.title())[:LONGEST_TITLE]
            if title != self.title and not title.startswith("Loading http"):  # Playwright's word for a navigation.
                self.title = title
                self._changed()

    async def _connect(self, prepare: Prepare | None) -> CDPSession:
        devtools = await self.page.context.new_cdp_session(self.page)
        devtools.on("Input.dragIntercepted", self.pointer.began_drag)
        in_background(devtools.send("Input.setInterceptDrags", {"enabled": True}))
        self.opener = await self.page.opener()
        # A popup's window has the size that it asked for, and frames would be cut to it.
        if self.opener or self.is_popup:
            in_background(self.page.set_viewport_size(SIZE))
        self.refresh_title()
        if prepare:
            await prepare(self.page, devtools)
        return devtools

    def _requested(self, request: Request) -> None:
        with suppress(*FAILURES):
            if request.is_navigation_request() and request.frame is self.page.main_frame:
                self.sought, self._sought_url, self._navigation = request, request.url, request

    def _answered(self, request: Request) -> None:
        if request is self._navigation:
            self._navigation = None

    def _loaded(self, _: Page) -> None:
        self.refresh_title()

    def _navigated(self, frame: Frame) -> None:
        if frame is self.page.main_frame:
            self.cleared = {pattern for pattern in self.cleared if matches(pattern, self.url)}
            self.dialog = self.chooser = None
            self.refresh_title()
            self._changed()
