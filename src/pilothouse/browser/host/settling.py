"""Waits for what an action set off, so that the snapshot shows its outcome."""

import asyncio
from contextlib import suppress

from pilothouse.browser.host.errors import FAILURES
from pilothouse.browser.host.session import Session

QUIET_SECONDS, REQUESTS_SECONDS, MOST_SECONDS, BRIEF_SECONDS = 0.08, 1.5, 6, 0.5


async def settle(session: Session, *, is_brief: bool) -> None:
    loop = asyncio.get_running_loop()
    began = loop.time()
    with suppress(TimeoutError):
        async with asyncio.timeout(BRIEF_SECONDS if is_brief else MOST_SECONDS):
            was_quiet = False
            # A tab that is closed for straying never ends its request.
            while not (session.pinning and session.pinning.refusal):
                tab = session.tabs.current
                with suppress(*FAILURES):
                    await tab.page.wait_for_load_state("domcontentloaded")
                # A request for data may be a long poll, so it gets less patience than a page.
                is_quiet = not session.traffic.is_loading_page and (
                    not session.traffic.is_loading_data or loop.time() - began > REQUESTS_SECONDS
                )
                if is_quiet and was_quiet:
                    return
                was_quiet = is_quiet
                await asyncio.gather(asyncio.sleep(QUIET_SECONDS), tab.catch_up())
