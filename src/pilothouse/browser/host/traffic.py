"""The requests that are under way since an agent's action began."""

from playwright.async_api import BrowserContext, Error, Request


class Traffic:
    def __init__(self, context: BrowserContext) -> None:
        self._pending: set[Request] = set()
        context.on("request", self._began)
        context.on("requestfinished", self._ended)
        context.on("requestfailed", self._ended)

    @property
    def is_loading_page(self) -> bool:
        return any(map(_is_for_a_tab, self._pending))

    @property
    def is_loading_data(self) -> bool:
        return bool(self._pending)

    def forget(self) -> None:
        self._pending.clear()

    def _began(self, request: Request) -> None:
        if request.resource_type in ("document", "script", "xhr", "fetch"):
            self._pending.add(request)

    def _ended(self, request: Request) -> None:
        self._pending.discard(request)


def _is_for_a_tab(request: Request) -> bool:
    try:
        return request.is_navigation_request() and request.frame.parent_frame is None
    except Error:  # A popup's first request comes before its frame.
        return True
