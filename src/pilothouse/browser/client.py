"""Reaches a browser session, whichever server's host holds it. It works on any event loop."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pilothouse.browser.protocol import (
    Frame,
    PageState,
    Reason,
    Refused,
    Reply,
    Request,
    Watch,
    decode_reply,
    read_message,
    write_message,
)

T = TypeVar("T")

CONNECT_SECONDS = 3


class BrowserRefused(Exception):
    """As `protocol.Refused`. A host that cannot be reached is `gone` too."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason, self.message = reason, message


@dataclass(frozen=True)
class Browser:
    session_id: str
    host: str
    port: int
    token: str = field(repr=False)

    async def ask(self, command: Any, expected: type[T]) -> T:
        async with aclosing(self._replies(command)) as replies:
            reply = await anext(replies)
        if not isinstance(reply, expected):
            raise BrowserRefused("failed", f"The browser host answered {type(reply).__name__}.")
        return reply

    async def watch(self) -> AsyncGenerator[PageState | Frame, None]:
        """It ends only by raising `BrowserRefused`."""
        async with aclosing(self._replies(Watch())) as replies:
            async for reply in replies:
                if isinstance(reply, PageState | Frame):
                    yield reply

    async def _replies(self, command: Any) -> AsyncGenerator[Reply, None]:
        writer = None
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                reader, writer = await asyncio.open_connection(self.host, self.port)
            write_message(writer, Request(self.token, self.session_id, command))
            while not isinstance(reply := decode_reply(await read_message(reader)), Refused):
                yield reply
            raise BrowserRefused(reply.reason, reply.message)
        except (OSError, EOFError, ValueError) as error:
            raise BrowserRefused("gone", "The browser has stopped.") from error
        finally:
            if writer:
                writer.close()
