"""This process's connections to MCP servers: one for each server, made anew when the server changes."""

import asyncio
import importlib
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from pilothouse.core.settings import Settings
from pilothouse.runs.mcp.errors import Unreachable
from pilothouse.runs.mcp.schemas import ServedTool
from pilothouse.runs.mcp.target import Target

if TYPE_CHECKING:
    from pilothouse.runs.mcp.connection import Connection

# How long a server has to list its tools: over an open connection, over a new one, and when it must start first.
OPEN_SECONDS, HTTP_SECONDS, STDIO_SECONDS = 5, 10, 20


class Reach(NamedTuple):
    tenant_id: str
    key: str
    # A connection that was made for another is dropped.
    revision: str
    target: Target


def load_sdk() -> None:
    """Call it off the loop, before the pool is used: it takes a second."""
    importlib.import_module("pilothouse.runs.mcp.connection")


class Pool:
    """For the runs' loop alone."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._current: dict[tuple[str, str], tuple[str, Connection]] = {}
        self._unclosed: set[Connection] = set()

    async def list_tools(self, reach: Reach, start_seconds: float | None = None) -> list[ServedTool]:
        if (connection := self._connection(reach)).is_open:
            # The server may have restarted since. A list, unlike a call, is safe to ask for twice.
            with suppress(Unreachable):
                return await connection.list_tools(OPEN_SECONDS)
        seconds = HTTP_SECONDS if reach.target.url else start_seconds or STDIO_SECONDS
        return await self._connection(reach).list_tools(seconds)

    async def opened(self, reach: Reach) -> "Connection":
        if not self._connection(reach).is_open:
            await self.list_tools(reach)
        return self._connection(reach)

    def disconnect(self, tenant_id: str, key: str) -> None:
        if current := self._current.pop((tenant_id, key), None):
            current[1].retire()

    async def close(self) -> None:
        for connection in self._unclosed:
            connection.close()
        await asyncio.gather(*(connection.task for connection in self._unclosed))

    def _connection(self, reach: Reach) -> "Connection":
        from pilothouse.runs.mcp.connection import Connection

        place = reach.tenant_id, reach.key
        if current := self._current.get(place):
            revision, connection = current
            if revision == reach.revision and not connection.retired:
                return connection
            connection.retire()
        connection = Connection(reach.target, self._settings)
        self._current[place] = reach.revision, connection
        self._unclosed.add(connection)
        connection.task.add_done_callback(lambda _: self._forget(place, connection))
        return connection

    def _forget(self, place: tuple[str, str], connection: "Connection") -> None:
        self._unclosed.discard(connection)
        if place in self._current and self._current[place][1] is connection:
            del self._current[place]
