"""The latest console messages and requests of a session. Of a request it keeps no header and no body."""

from collections import deque
from collections.abc import Callable

from playwright.async_api import BrowserContext, ConsoleMessage, Request, Response, WebError

MOST_ENTRIES, LONGEST_ENTRY = 200, 20_000
LEVELS = ("error", "warning", "info")


def follow_console(context: BrowserContext, log: Callable[[str, str], None]) -> None:
    """Gives `log` the level and the text of each message and each uncaught error."""

    def logged(message: ConsoleMessage) -> None:
        level = {"error": "error", "assert": "error", "warning": "warning"}.get(message.type, "info")
        log(level, message.text[:LONGEST_ENTRY])

    def raised(event: WebError) -> None:
        log("error", f"Uncaught {event.error.name or 'exception'}: {event.error.message}"[:LONGEST_ENTRY])

    context.on("console", logged)
    context.on("weberror", raised)


class Logbook:
    def __init__(self) -> None:
        self._messages: deque[tuple[str, str]] = deque(maxlen=MOST_ENTRIES)
        self.requests: deque[str] = deque(maxlen=MOST_ENTRIES)

    def follow(self, context: BrowserContext) -> None:
        follow_console(context, lambda level, text: self._messages.append((level, text)))
        context.on("response", self._answered)
        context.on("requestfailed", self._failed)

    def messages(self, least: str) -> list[str]:
        return [f"[{level}] {text}" for level, text in self._messages if LEVELS.index(level) <= LEVELS.index(least)]

    def _answered(self, response: Response) -> None:
        self._note(response.request, str(response.status))

    def _failed(self, request: Request) -> None:
        self._note(request, request.failure or "failed")

    def _note(self, request: Request, outcome: str) -> None:
        self.requests.append(f"{outcome} {request.method} {request.url[:LONGEST_ENTRY]}")
