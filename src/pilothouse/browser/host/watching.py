"""Sends one watcher the page's state and frames."""

import asyncio
import socket
from contextlib import suppress

from pilothouse.browser.host.session import Session
from pilothouse.browser.host.tasks import in_background
from pilothouse.browser.protocol import write_message

# What the system may hold for a stalled watcher, who would have to read through it to reach the newest frame.
SEND_BUFFER_BYTES = 64 * 1024


async def stream_to(session: Session, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    writer.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, SEND_BUFFER_BYTES)
    writer.transport.set_write_buffer_limits(0)
    state = frame = None
    with session.screen.watched() as news:
        hung_up = in_background(hang_up(reader))
        hung_up.add_done_callback(lambda _: news.set())
        while not hung_up.done():
            news.clear()
            if (latest := session.state()) != state:
                write_message(writer, state := latest)
            if session.screen.frame and session.screen.frame is not frame:
                write_message(writer, frame := session.screen.frame)
            if not await _drained(writer):
                return
            await news.wait()


async def hang_up(reader: asyncio.StreamReader) -> None:
    with suppress(OSError):
        await reader.read(1)


async def _drained(writer: asyncio.StreamWriter) -> bool:
    try:
        await writer.drain()
    except OSError:
        return False
    return True
