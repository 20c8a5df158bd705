"""One connection to a browser, and one watch on its run, for all of a process's viewers of that browser."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import aclosing, contextmanager
from dataclasses import dataclass, field

from pilothouse.browser.client import BrowserRefused
from pilothouse.browser.models import BrowserSession
from pilothouse.browser.protocol import Frame, PageState
from pilothouse.core.errors import Overloaded, PilothouseError, RateLimited
from pilothouse.handoff.errors import session_ended
from pilothouse.handoff.models import Grant
from pilothouse.handoff.standing import Standing, read_standing
from pilothouse.runs.browsing.control import note_watched
from pilothouse.runs.feature import Runs

logger = logging.getLogger(__name__)

MOST_VIEWERS = 50
RECHECK_SECONDS = 0.4
# So that the capture does not stop between the requests of a viewer that polls.
LINGER_SECONDS = 3


@dataclass(eq=False)
class Viewer:
    """It holds no frames: when it is ready for one it takes the relay's newest."""

    grant: Grant
    standing: Standing
    relay: "Relay"
    ended: asyncio.Future[PilothouseError] = field(default_factory=asyncio.Future)
    has_news: asyncio.Event = field(default_factory=asyncio.Event)

    def end(self, why: PilothouseError) -> None:
        if not self.ended.done():
            self.ended.set_result(why)
        self.has_news.set()


class Relay:
    def __init__(self, runs: Runs, browser: BrowserSession, on_stop: Callable[[], object]) -> None:
        self._runs, self._browser, self._on_stop = runs, browser, on_stop
        self.viewers: set[Viewer] = set()
        self.page: PageState | None = None
        self.frame: Frame | None = None
        self.kept_until = 0.0
        self._is_stopped = False
        self._tasks = [asyncio.create_task(self._until_it_fails(work)) for work in (self._watch, self._follow)]

    def stop_if_unwatched(self) -> None:
        if not self.viewers and time.monotonic() > self.kept_until:
            self._stop()

    def _stop(self) -> None:
        if not self._is_stopped:
            self._is_stopped = True
            self._on_stop()
            for task in self._tasks:
                task.cancel()

    async def _until_it_fails(self, work: Callable[[], Awaitable[None]]) -> None:
        """A stream whose access cannot be checked ends."""
        why: PilothouseError = Overloaded("The stream broke off. Connect again.", code="STREAM_FAILED")
        try:
            await work()
        except PilothouseError as error:
            why = why if isinstance(error, Overloaded) else error
        except Exception:
            logger.exception("Cannot relay the browser of %s.", self._browser.owner_id)
        for viewer in self.viewers:
            viewer.end(why)
        self._stop()

    async def _watch(self) -> None:
        try:
            async with aclosing(self._runs.browsers.reach(self._browser).watch()) as news:
                async for piece in news:
                    if isinstance(piece, Frame):
                        self.frame = piece
                    else:
                        self.page = piece
                    for viewer in self.viewers:
                        viewer.has_news.set()
        except BrowserRefused as refusal:
            # A connection can break while its browser lives on.
            if refusal.reason == "gone" and not await self._runs.in_worker(self._runs.browsers.answers, self._browser):
                await self._runs.in_worker(self._runs.browsers.note_gone, self._browser)
                await self._recheck()
                raise session_ended() from None

    async def _follow(self) -> None:
        events, tenant_id, next_check = self._runs.platform.events, self._browser.tenant_id, 0.0
        last = await self._runs.in_worker(events.last, tenant_id)
        async with aclosing(events.follow(tenant_id, last)) as batches:
            async for changes in batches:
                subjects = {id for each in self.viewers for id in (each.standing.control.run_id, each.grant.sandbox_id)}
                is_news = any(each.subject_id in subjects - {None} or each.type == "api_keys" for each in changes)
                if is_news or time.monotonic() >= next_check:
                    next_check = time.monotonic() + RECHECK_SECONDS
                    await self._recheck()
                self.stop_if_unwatched()

    async def _recheck(self) -> None:
        if not (viewers := list(self.viewers)):
            return
        standing = await read_standing(self._runs, *(viewer.grant for viewer in viewers))
        watching = set()
        for viewer in viewers:
            if ending := standing.endings.get(viewer.grant.id):
                viewer.end(ending)
            else:
                viewer.standing = standing
                viewer.has_news.set()
                watching.add(viewer.grant.id)
        if watching:
            holder = standing.control.holder
            await self._runs.in_worker(
                note_watched, self._runs, standing.control, holder if holder in watching else watching.pop()
            )


class Relays:
    def __init__(self, runs: Runs) -> None:
        self._runs = runs
        # A console may be served by ASGI and WSGI at once, each on its own loop.
        self._open: dict[tuple[asyncio.AbstractEventLoop, str, str | None], Relay] = {}

    @contextmanager
    def viewer(self, grant: Grant, standing: Standing, *, will_return: bool = False) -> Iterator[Viewer]:
        browser, key = standing.require(grant), (asyncio.get_running_loop(), grant.session_id, grant.run_id)
        if (relay := self._open.get(key)) is None:
            relay = self._open[key] = Relay(self._runs, browser, lambda: self._open.pop(key))
        if len(relay.viewers) >= MOST_VIEWERS:
            raise RateLimited(f"This browser has {MOST_VIEWERS} viewers already. Close one.", code="RATE_LIMITED")
        viewer = Viewer(grant, standing, relay)
        relay.viewers.add(viewer)
        try:
            yield viewer
        finally:
            relay.viewers.remove(viewer)
            if will_return:
                relay.kept_until = time.monotonic() + LINGER_SECONDS
            relay.stop_if_unwatched()
