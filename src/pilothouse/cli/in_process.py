"""`--app`: the user's console in the command's own process, behind the same HTTP client."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from httpx2 import BaseTransport, WSGITransport
from starlette.types import Receive, Scope, Send

from pilothouse.access.audit.http import DOOR
from pilothouse.access.authentication import CALLER
from pilothouse.app.wsgi import as_wsgi
from pilothouse.cli.opening import import_console
from pilothouse.core.database import DEFAULT_TENANT


@contextmanager
def transport_to(app: str) -> Iterator[tuple[str, BaseTransport]]:
    """Whoever can import the console has its database, so the requests need no key."""
    console = import_console(app)
    caller = console.platform.own_caller(os.environ.get("PILOTHOUSE_TENANT") or DEFAULT_TENANT, label="command line")

    async def as_owner(scope: Scope, receive: Receive, send: Send) -> None:
        await console({**scope, CALLER: caller, DOOR: "cli"}, receive, send)

    try:
        yield "http://localhost", WSGITransport(as_wsgi(as_owner))
    finally:
        console.close()
