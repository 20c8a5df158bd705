"""The two ways to a server. Each also remembers what the SDK's errors leave out."""

import asyncio
import os
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import httpx2
from mcp import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client

from pilothouse.access.reach import transport_for
from pilothouse.core.settings import Settings
from pilothouse.runs.mcp.target import Target

MAX_REPLY_BYTES = 16 * 1024 * 1024
CONNECT_SECONDS = 5
KEPT_STDERR_BYTES = 16_000
KEEPER = str(Path(__file__).with_name("keeper.py"))


class Http:
    def __init__(self, target: Target, settings: Settings) -> None:
        """Blocks while it loads the certificates."""
        self._url, self._status = str(target.url), 200
        self._client = httpx2.AsyncClient(
            transport=None if target.is_sandbox else transport_for(settings),
            trust_env=not target.is_sandbox,  # A proxy would get its token, and could not reach it.
            headers={**target.values, "Accept-Encoding": "identity"},
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            event_hooks={"response": [self._inspect]},
        )

    @asynccontextmanager
    async def streams(self) -> AsyncIterator[Any]:
        async with (
            self._client,
            streamable_http_client(
                self._url, http_client=self._client, max_sse_event_size=MAX_REPLY_BYTES, keep_open_on_network_error=True
            ) as streams,
        ):
            yield streams

    def clue(self) -> str:
        if self._status in (401, 403):
            return f"It answered with status {self._status}. Check its headers."
        if self._status in (404, 405):
            return f"It answered with status {self._status}. Check its address, which often ends in /mcp."
        return f"It answered with status {self._status}." if self._status >= 400 else ""

    async def _inspect(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self._status = response.status_code
        if response.headers.get("content-encoding", "identity") != "identity":
            raise httpx2.DecodingError("It compressed its reply, though it was asked not to.")
        is_events = response.headers.get("content-type", "").lower().startswith("text/event-stream")
        if not (is_events and response.is_success) and isinstance(response.stream, httpx2.AsyncByteStream):
            response.stream = _Bounded(response.stream)


class _Bounded(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream) -> None:
        self._stream = stream

    async def __aiter__(self) -> AsyncIterator[bytes]:
        size = 0
        async for piece in self._stream:
            if (size := size + len(piece)) > MAX_REPLY_BYTES:
                raise httpx2.ReadError(f"Its reply is larger than {MAX_REPLY_BYTES >> 20} MB.")
            yield piece

    async def aclose(self) -> None:
        await self._stream.aclose()


class Stdio:
    """The SDK passes on only HOME, LOGNAME, PATH, SHELL, TERM and USER of the console's environment."""

    def __init__(self, target: Target) -> None:
        command = [str(target.command), *target.args]
        if sys.platform != "win32":  # There the SDK's job object does the keeper's work.
            command = [sys.executable, "-I", "-S", KEEPER, str(os.getpid()), *command]
        self._parameters = StdioServerParameters(command=command[0], args=command[1:], env=target.values)
        self._stderr = b""

    @asynccontextmanager
    async def streams(self) -> AsyncIterator[Any]:
        reading, writing = os.pipe()
        listener = threading.Thread(target=self._listen, args=[reading], name="pilothouse-mcp-stderr", daemon=True)
        listener.start()
        try:
            with os.fdopen(writing, "w") as stderr:
                async with stdio_client(self._parameters, stderr) as streams:
                    yield streams
        finally:
            await asyncio.to_thread(listener.join, 0.5)

    def clue(self) -> str:
        last_lines = self._stderr.decode(errors="replace").strip().splitlines()[-5:]
        return "Its last output: " + "\n".join(last_lines) if last_lines else ""

    def _listen(self, descriptor: int) -> None:
        with os.fdopen(descriptor, "rb", buffering=0) as pipe:
            while piece := pipe.read(KEPT_STDERR_BYTES):
                self._stderr = (self._stderr + piece)[-KEPT_STDERR_BYTES:]
