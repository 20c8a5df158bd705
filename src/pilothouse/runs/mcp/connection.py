"""One open connection to a server, which any number of calls share."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import anyio
import httpx2
from mcp import Client, MCPError
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from mcp.types import Implementation
from opentelemetry import trace

from pilothouse.core.settings import Settings
from pilothouse.core.version import __version__
from pilothouse.runs.mcp.errors import Unreachable
from pilothouse.runs.mcp.results import value_of
from pilothouse.runs.mcp.schemas import ServedTool
from pilothouse.runs.mcp.target import Target
from pilothouse.runs.mcp.transports import Http, Stdio
from pilothouse.runs.tools.tool import ToolError, UnknownOutcome
from pilothouse.telemetry.exporter.own_spans import ignore

IDLE_SECONDS = 300
GOODBYE_SECONDS = 1
MAX_TOOLS = 500
MAX_PAGES = 100


class Connection:
    """The SDK's client must be entered and left by one task, so it has a task of its own."""

    def __init__(self, target: Target, settings: Settings) -> None:
        self._target, self._settings = target, settings
        self._link: Http | Stdio | None = None
        self._client: Client | None = None
        self._failure = "The connection was closed."
        self._settled, self._stop, self._scope = asyncio.Event(), asyncio.Event(), anyio.CancelScope()
        self._users = 0
        self._idle: asyncio.TimerHandle | None = None
        self.retired = False
        self.task = asyncio.create_task(self._hold())

    @property
    def is_open(self) -> bool:
        return self._client is not None and not self.retired

    async def list_tools(self, seconds: float) -> list[ServedTool]:
        with self._in_use():
            try:
                async with asyncio.timeout(seconds):
                    return await _all_tools(await self._connected())
            except Unreachable:
                raise
            except Exception as error:
                self.retire()
                late = f"It did not answer within {seconds:g} seconds."
                raise Unreachable(self._explained(late if isinstance(error, TimeoutError) else _why(error))) from None

    async def call(self, name: str, arguments: dict[str, Any], meta: Any = None) -> Any:
        """Sends the call once, whatever happens to it."""
        with self._in_use():
            client = await self._connected()
            try:
                result = await client.session.call_tool(name, arguments, meta=meta)
            except SessionNotFoundError:
                self.retire()
                raise ToolError(
                    "The MCP server had restarted, so this call did not run. It can be made again."
                ) from None
            except ConnectionClosedError as error:
                self.retire()
                lost = "The connection to the MCP server was lost, so it is not known whether this call ran."
                raise UnknownOutcome(self._explained(f"{lost} {_why(error)}")) from None
            except MCPError as error:
                raise ToolError(f"The MCP server answered with an error: {error.message}") from None
        return await asyncio.to_thread(value_of, result)

    def retire(self) -> None:
        """It closes once the calls under way have ended."""
        self.retired = True
        if not self._users:
            self.close()

    def close(self) -> None:
        self.retired = True
        if not self._stop.is_set():
            self._stop.set()
            self._scope.deadline = anyio.current_time() + (GOODBYE_SECONDS if self._client else 0)

    async def _hold(self) -> None:
        try:
            target = self._target
            self._link = await asyncio.to_thread(Http, target, self._settings) if target.url else Stdio(target)
            about = Implementation(name="pilothouse", version=__version__)
            with self._scope, _out_of_traces():
                async with Client(self._link.streams(), client_info=about, validate_tool_results=False) as client:
                    self._client = client
                    self._settled.set()
                    await self._stop.wait()
        except Exception as error:
            self._failure = self._explained(_why(error))
        finally:
            self._client, self.retired = None, True
            self._settled.set()
            if self._idle:
                self._idle.cancel()

    async def _connected(self) -> Client:
        await self._settled.wait()
        if self._client is None:
            raise Unreachable(self._failure)
        return self._client

    @contextmanager
    def _in_use(self) -> Iterator[None]:
        self._users += 1
        if self._idle:
            self._idle.cancel()
        try:
            with _out_of_traces():
                yield
        finally:
            self._users -= 1
            if self.retired:
                self.retire()
            elif not self._users:
                self._idle = asyncio.get_running_loop().call_later(IDLE_SECONDS, self.close)

    def _explained(self, reason: str) -> str:
        clue = self._link.clue() if self._link else ""
        return f"{reason.rstrip('. ')}. {clue}".strip()


@contextmanager
def _out_of_traces() -> Iterator[None]:
    """The SDK reports each request to the host's tracer, where it would be a stray trace beside the run's own."""
    with trace.get_tracer("pilothouse").start_as_current_span("MCP client", record_exception=False) as span:
        ignore(span)
        yield


async def _all_tools(client: Client) -> list[ServedTool]:
    tools: dict[str, ServedTool] = {}
    cursor = None
    if client.server_capabilities.tools is None:
        return []
    for _ in range(MAX_PAGES):
        page = await client.list_tools(cursor=cursor, cache_mode="bypass")
        for tool in page.tools:
            tools[tool.name] = ServedTool(
                name=tool.name,
                description=tool.description or "",
                parameters=tool.input_schema,
                read_only=bool(tool.annotations and tool.annotations.read_only_hint),
                meta=tool.meta or {},
            )
        if len(tools) > MAX_TOOLS:
            break
        if not (cursor := page.next_cursor):
            return list(tools.values())
    raise ValueError(f"It lists more than {MAX_TOOLS} tools.")


def _why(error: BaseException) -> str:
    if isinstance(error, BaseExceptionGroup):
        return _why(error.exceptions[0])
    if isinstance(error, MCPError):
        return _why(error.__cause__) if isinstance(error.__cause__, httpx2.HTTPError) else error.message
    if isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
        return f"No connection could be made: {str(error) or 'it timed out'}"
    return str(error) or "The connection broke."
