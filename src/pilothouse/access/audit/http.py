"""Makes each HTTP request an occasion. One that asks no permission, as ingest and reads do not, writes nothing."""

from anyio import CancelScope, to_thread
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pilothouse.access.audit.occasion import Occasion, current, opened
from pilothouse.access.audit.writing import has_rest, outcome_of, write_rest
from pilothouse.access.authentication import CALLER, PLATFORM

DOOR = "pilothouse.door"
_DRY_RUNS = ("/preview", "/try", "/check")  # Pages send these as a person types.


class Audited:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        door, client = scope.get(DOOR, "http"), scope.get("client")
        address = client[0] if client and door == "http" else None
        is_read = scope["method"] in ("GET", "HEAD") or scope["path"].endswith(_DRY_RUNS)
        occasion = Occasion(door, "", scope[PLATFORM], address, is_read, request=scope)

        async def send_once_written(message: Message) -> None:
            if message["type"] == "http.response.start":
                if message["status"] >= 400:
                    _note_failure(occasion, message["status"])
                await _write(occasion)
            await send(message)

        try:
            with opened(occasion):
                await self._app(scope, receive, send_once_written)
        finally:
            await _write(occasion)  # A stream asks for permission after its reply has begun.


def name_tool(name: str, *, is_read: bool) -> None:
    """The request is one call of an MCP tool."""
    if occasion := current():
        occasion.door, occasion.operation, occasion.is_read = "mcp", name, is_read


def note_failure(status: int) -> None:
    """For a reply that says 200 whatever happened."""
    if occasion := current():
        _note_failure(occasion, status)


def _note_failure(occasion: Occasion, status: int) -> None:
    occasion.outcome = outcome_of(status)
    caller = occasion.request and occasion.request.get(CALLER)
    # A key that lacks the scope is turned away before any permission is asked.
    if status == 403 and caller and not occasion.is_read and not occasion.has_entry:
        occasion.deed_of(caller).is_refused = True


async def _write(occasion: Occasion) -> None:
    if has_rest(occasion):
        with CancelScope(shield=True):
            await to_thread.run_sync(write_rest, occasion)
