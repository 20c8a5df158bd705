"""The pages of the web app's router and each of their tabs, in Chromium, until they stop asking for more."""

import os
import re
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial

from playwright.sync_api import Page, Request, Response, sync_playwright

from benchmarks.everything.meter import Outcome
from benchmarks.everything.operation import Operation, Phase, Refused
from benchmarks.everything.stage import Stage
from tests.browser.conftest import BROWSERS, DESKTOP
from tests.support.processes import REPOSITORY

QUIET_SECONDS, LONGEST_SECONDS = 0.3, 60
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
# Where a page's parameters are not the names of ids, such as `$agentId`.
ADDRESSES = {
    "/traces/$traceId": "/traces/{long_trace}",
    "/runs/$runId": "/runs/{last_run}",
    "/interactions/$interactionId": "/interactions/{conversation}",
    "/replay/$id": "/replay/{recording}",
    "/replay/$kind/$id": "/replay/context/{conversation}",
    "/catalogs/$catalogId": "/catalogs/{scenario_catalog}",
    "/explorations/$id": "/explorations/{exploration}",
}


class Watch:
    """A page is done when it has painted after its last reply."""

    def __init__(self, page: Page) -> None:
        self._page, self._waiting, self._faults = page, set[Request](), list[str]()
        self._bytes, self._last_heard = 0, 0.0
        page.on("request", lambda request: None if "/api/events" in request.url else self._waiting.add(request))
        page.on("response", lambda response: self._read(response))
        page.on("pageerror", lambda error: self._faults.append(str(error)))
        for ending in ("requestfinished", "requestfailed"):
            page.on(ending, lambda request: self._end(request))

    def after(self, act: Callable[[], object]) -> Outcome:
        self._bytes, self._faults, self._waiting = 0, [], set()
        deadline, painted = time.perf_counter() + LONGEST_SECONDS, 0.0
        act()
        while self._waiting or not painted or time.perf_counter() < painted + QUIET_SECONDS:
            if time.perf_counter() > deadline:
                raise Refused("It never stops asking.")
            if self._last_heard >= painted:
                self._page.evaluate(PAINTED)
                painted = time.perf_counter()
            self._page.wait_for_timeout(10)
        if self._faults:
            raise Refused(self._faults[0])
        return Outcome(self._bytes, painted)

    def _read(self, response: Response) -> None:
        if "/api/" in response.url:
            self._bytes += int(response.headers.get("content-length", 0))
        if response.status >= 500 or response.status == 404:
            self._faults.append(f"{response.status} from {response.url}")

    def _end(self, request: Request) -> None:
        if request in self._waiting:
            self._waiting.remove(request)
            self._last_heard = time.perf_counter()


def names() -> set[str]:
    return set(re.findall(r'\bpage\(\s*"([^"]+)"', (REPOSITORY / "web/src/router.tsx").read_text()))


def operations(stage: Stage, phase: Phase) -> Iterator[Operation]:
    if phase is not Phase.READ:
        return
    program = os.environ.get("PILOTHOUSE_BROWSER_PATH") or next(filter(None, map(shutil.which, BROWSERS)), None)
    with sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=program).new_context(base_url=stage.url, viewport=DESKTOP)
        context.add_cookies(
            [{"name": name, "value": value, "url": stage.url} for name, value in stage.admin.cookies.items()]
        )
        page = context.new_page()
        watch = Watch(page)
        watch.after(partial(page.goto, "/settings/general"))  # The shell's files are cached from here on.
        for name in sorted(names()):
            address = ADDRESSES.get(name) or re.sub(r"\$(\w+)Id", r"{\1}", name)
            yield Operation(name, partial(_opening, stage, page, watch, address), most_rounds=1)
            if page.url.partition("?")[0] == stage.url + address.format_map(defaultdict(str, stage.ids)):
                for tab in page.get_by_role("tablist").first.get_by_role("tab", selected=False).all_inner_texts():
                    label = re.sub(r"[\d,\s]+$", "", tab)
                    click = page.get_by_role("tab", name=label).first.click
                    yield Operation(name, partial(partial, watch.after, click), f"({label})", most_rounds=0)


def _opening(stage: Stage, page: Page, watch: Watch, address: str) -> partial[Outcome]:
    return partial(watch.after, partial(page.goto, address.format(**stage.ids)))
