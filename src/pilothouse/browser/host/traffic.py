"""The requests that are under way since an agent's action began."""

from playwright.async_api import BrowserContext, Request


class Traffic:
    def __init__(self, context: BrowserContext) -> None:
        self._pending: set[Request] = set()
        context.on("request", self._began)
        context.on("requestfinished", self._ended)
        context.on("requestfailed", self._ended)

    @property
    def is_loading_page(self) -> bool:
        return any(request.is_navigation_request() for request in self._pending)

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
