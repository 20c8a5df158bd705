"""Tells whoever counts or logs requests how each one ended. It passes on no path, query, header or body."""

import time
from collections.abc import Callable, Sequence
from http import HTTPMethod
from typing import NamedTuple

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pilothouse.access.authentication import CALLER
from pilothouse.access.caller import Caller

# A page, a file, a path that leads nowhere, or a request that was refused before it was routed.
NO_ROUTE = "other"


class Answered(NamedTuple):
    method: str
    # As /openapi.json has it, without the values: some of those are tokens.
    route: str
    status: int
    # Until the reply began, so that a stream that stays open does not look slow.
    seconds: float
    caller: Caller | None
    address: str | None


Watcher = Callable[[Answered], None]


async def watched(app: ASGIApp, watchers: Sequence[Watcher], scope: Scope, receive: Receive, send: Send) -> None:
    began = time.perf_counter()

    async def noted(message: Message) -> None:
        await send(message)
        if message["type"] == "http.response.start":
            answered = Answered(
                method=scope["method"] if scope["method"] in HTTPMethod.__members__ else "OTHER",
                route=getattr(scope.get("route"), "path", NO_ROUTE),
                status=message["status"],
                seconds=time.perf_counter() - began,
                caller=scope.get(CALLER),
                address=(scope.get("client") or [None])[0],
            )
            for watcher in watchers:
                watcher(answered)

    await app(scope, receive, noted)
