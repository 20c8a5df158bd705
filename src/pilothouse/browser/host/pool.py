"""One Chromium for each mode, started when it is needed, and the sessions in them."""

import asyncio
import os
import sys
import time
from contextlib import suppress

from playwright.async_api import Browser, Playwright, async_playwright

from pilothouse.access.network import Guard
from pilothouse.browser.host.certificate import Certificate
from pilothouse.browser.host.errors import FAILURES, Refusal, explain, gone
from pilothouse.browser.host.proxy import NOWHERE, Proxy
from pilothouse.browser.host.session import Session
from pilothouse.browser.origins import address_of
from pilothouse.browser.protocol import Launch, Saved

START_SECONDS, STOP_SECONDS, CRASH_SECONDS = 30, 4, 3
# Each session has a proxy. These close the ways around it, and leave Chromium's own requests with nowhere to go.
_CONFINED = (
    f"--proxy-server=http://{NOWHERE}",
    f"--autofill-server-url=https://{NOWHERE}/",  # It would describe each form to Google, by the session's proxy.
    "--proxy-bypass-list=<-loopback>",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-quic",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
)


class Pool:
    def __init__(self, launch: Launch) -> None:
        self._launch = launch
        self._guard = Guard(launch.allow_private_hosts)
        self._certificate = Certificate()
        self._playwright: Playwright | None = None
        # By whether it shows windows.
        self._chromiums: dict[bool, Browser] = {}
        self._starting = asyncio.Lock()
        self._sessions: dict[str, Session] = {}
        self._opening: dict[str, asyncio.Task[None]] = {}

    def find(self, session_id: str) -> Session:
        if (session := self._live().get(session_id)) is None:
            raise gone()
        return session

    async def open(self, session_id: str, saved: Saved | None) -> None:
        if session_id in self._live():
            return
        if session_id not in self._opening:
            if len(self._sessions) + len(self._opening) >= (most := self._launch.most_sessions):
                raise Refusal(f"All {most} browsers are in use. PILOTHOUSE_MAX_BROWSERS sets how many.", "full")
            self._opening[session_id] = asyncio.create_task(self._open(session_id, saved))
        await self._opening[session_id]

    async def until_idle_or_broken(self) -> None:
        last_used = time.monotonic()
        while time.monotonic() - last_used < self._launch.idle_seconds and await self._driver_answers():
            await asyncio.sleep(1)
            if self._live() or self._opening:
                last_used = time.monotonic()

    async def stop(self) -> None:
        # Playwright's driver closes Chromium and deletes its profile when its input ends, also if we are killed.
        if self._playwright:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._playwright.stop(), STOP_SECONDS)

    async def _driver_answers(self) -> bool:
        """Playwright has no event for the death of its driver, but from then on each call fails."""
        if self._playwright is None:
            return True
        try:
            await (await self._playwright.request.new_context()).dispose()
        except Exception:
            return False
        return True

    def _live(self) -> dict[str, Session]:
        self._sessions = {key: session for key, session in self._sessions.items() if not session.ended.is_set()}
        return self._sessions

    async def _open(self, session_id: str, saved: Saved | None) -> None:
        is_headed = bool(saved and saved.pin and saved.pin.is_headed)
        try:
            chromium = await self._running(is_headed)
            try:
                session = await self._session(chromium, saved)
            except FAILURES:
                # Playwright tells of Chromium's crash a moment after its sessions have ended.
                if not await _disconnects(chromium):
                    raise
                session = await self._session(await self._running(is_headed), saved)
            self._sessions[session_id] = session
        finally:
            del self._opening[session_id]

    async def _session(self, chromium: Browser, saved: Saved | None) -> Session:
        pin = saved.pin if saved else None
        guard = Guard([address_of(pin.origin)]) if pin else self._guard
        proxy = Proxy(guard, self._certificate, pin.tunnel_port if pin else None)
        return await Session.open(chromium, proxy, saved, self._launch)

    async def _running(self, is_headed: bool) -> Browser:
        async with self._starting:
            if (chromium := self._chromiums.get(is_headed)) is None or not chromium.is_connected():
                self._playwright = self._playwright or await async_playwright().start()
                chromium = self._chromiums[is_headed] = await self._start(self._playwright, is_headed)
            return chromium

    async def _start(self, playwright: Playwright, is_headed: bool) -> Browser:
        try:
            return await playwright.chromium.launch(
                executable_path=self._launch.executable,
                headless=not is_headed,
                chromium_sandbox=sys.platform == "win32" or os.geteuid() != 0,
                args=[*_CONFINED, f"--ignore-certificate-errors-spki-list={self._certificate.fingerprint}"],
                timeout=START_SECONDS * 1000,
            )
        except FAILURES as error:
            print(error, file=sys.stderr)
            reason = explain(error)
            if "sandboxing failed" in str(error) or "No usable sandbox" in str(error):
                reason = "Its sandbox needs user namespaces, which this machine or container does not allow."
            raise Refusal(f"Chromium did not start. {reason} The server's log has its output.") from None


async def _disconnects(chromium: Browser) -> bool:
    deadline = time.monotonic() + CRASH_SECONDS
    while chromium.is_connected() and time.monotonic() < deadline:
        await asyncio.sleep(0.05)
    return not chromium.is_connected()
