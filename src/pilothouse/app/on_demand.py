"""Adds each router to the app when a request first needs it. Building all of them would add a quarter to the start."""

import re
import threading
from collections.abc import Iterable, Mapping
from importlib import import_module
from itertools import chain

from anyio import to_thread
from fastapi import Depends, FastAPI
from starlette.requests import HTTPConnection
from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Receive, Scope, Send

from pilothouse.app.routers import AGENT_ROUTERS
from pilothouse.core.requests import route_path
from pilothouse.runs.feature import sync_declarations


class RoutersOnDemand:
    def __init__(self, api: FastAPI, paths_of: Mapping[str, str]) -> None:
        self._api = api
        self._own_routes = list(api.routes)
        self._routes_of: dict[str, list[BaseRoute]] = {module: [] for module in paths_of}
        self._waiting = {module: _under_any(paths) for module, paths in paths_of.items()}
        self._lock = threading.Lock()

    def needed_for(self, path: str) -> list[str]:
        return [module for module, paths in self._waiting.items() if paths.match(path)]

    def add(self, modules: Iterable[str]) -> None:
        with self._lock:
            for module in filter(self._waiting.__contains__, modules):
                self._add(module)

    def add_all(self) -> None:
        self.add(self._routes_of)

    def middleware(self, app: ASGIApp) -> ASGIApp:
        async def with_routers(scope: Scope, receive: Receive, send: Send) -> None:
            if (path := route_path(HTTPConnection(scope))) == self._api.openapi_url:
                await to_thread.run_sync(self._api.openapi)  # FastAPI would spend a second of the event loop on it.
            elif needed := self.needed_for(path):
                await to_thread.run_sync(self.add, needed)
            await app(scope, receive, send)

        return with_routers

    def _add(self, module: str) -> None:
        router, known = import_module(f"pilothouse.{module}").router, len(self._api.routes)
        self._api.include_router(router, dependencies=[Depends(sync_declarations)] if module in AGENT_ROUTERS else [])
        self._routes_of[module] = self._api.routes[known:]
        # Each is replaced and not changed, since requests are reading them. The order owes nothing to who asked first.
        self._api.router.routes = [*self._own_routes, *chain.from_iterable(self._routes_of.values())]
        self._waiting = {other: paths for other, paths in self._waiting.items() if other != module}


def _under_any(paths: str) -> re.Pattern[str]:
    choices = "|".join(re.escape(path).replace(r"\*", "[^/]*") for path in paths.split())
    return re.compile(f"(?:{choices})(?:/|$)")
