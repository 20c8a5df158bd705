"""A console that costs its host nothing until it is asked for."""

import sys
from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from starlette.types import ASGIApp, Receive, Scope, Send

from pilothouse.app.mounting import beside_asgi, beside_wsgi
from pilothouse.core.errors import Misconfigured

if TYPE_CHECKING:
    from pilothouse.app.console import Pilothouse


class LazyConsole:
    """Mounts as a `Pilothouse` does, and imports `module:name` with its first request.

    A module that starts with a dot lies beside the caller's.
    """

    def __init__(self, target: str) -> None:
        module, _, self._name = target.partition(":")
        if not (module.lstrip(".") and self._name):
            raise Misconfigured(f"Name the console as MODULE:NAME, and not as {target!r}.")
        self._package = getattr(sys._getframe(1).f_globals.get("__spec__"), "parent", None)
        self._module = module if self._package else module.removeprefix(".")
        self._console: Pilothouse | None = None

    def load(self) -> "Pilothouse":
        """Python's own lock on an import makes sure that there is one."""
        if self._console is None:
            self._console = getattr(import_module(self._module, self._package), self._name)
        return self._console

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (console := self._console) is None:
            from anyio import to_thread

            console = await to_thread.run_sync(self.load)
        await console(scope, receive, send)

    def wsgi(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        return self.load().wsgi(environ, start_response)

    def wrap_asgi(self, host: ASGIApp, prefix: str = "/pilothouse") -> ASGIApp:
        return beside_asgi(host, self, prefix)

    def wrap_wsgi(self, host: WSGIApplication, prefix: str = "/pilothouse") -> WSGIApplication:
        return beside_wsgi(host, self.wsgi, prefix)
