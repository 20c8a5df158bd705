"""The latest console messages and requests of a session. Of a request it keeps no header and no body."""

from collections import deque

from playwright.async_api import BrowserContext, ConsoleMessage, Request, Response, WebError

MOST_ENTRIES, LONGEST_ENTRY = 200, 20_000
LEVELS = ("error", "warning", "info")


class Logbook:
    def __init__(self) -> None:
        self._messages: deque[tuple[str, str]] = deque(maxlen=MOST_ENTRIES)
        self.requests: deque[str] = deque(maxlen=MOST_ENTRIES)

    def follow(self, context: BrowserContext) -> None:
        context.on("console", self._logged)
        context.on("weberror", self._raised)
        context.on("response", self._answered)
        context.on("requestfailed", self._failed)

    def messages(self, least: str) -> list[str]:
        return [f"[{level}] {text}" for level, text in self._messages if LEVELS.index(level) <= LEVELS.index(least)]

    def _logged(self, message: ConsoleMessage) -> None:
        level = {"error": "error", "assert": "error", "warning": "warning"}.get(message.type, "info")
        self._messages.append((level, message.text[:LONGEST_ENTRY]))

    def _raised(self, raised: WebError) -> None:
        text = f"Uncaught {raised.error.name or 'exception'}: {raised.error.message}"
        self._messages.append(("error", text[:LONGEST_ENTRY]))

    def _answered(self, response: Response) -> None:
        self._note(response.request, str(response.status))

    def _failed(self, request: Request) -> None:
        self._note(request, request.failure or "failed")

    def _note(self, request: Request, outcome: str) -> None:
        self.requests.append(f"{outcome} {request.method} {request.url[:LONGEST_ENTRY]}")
