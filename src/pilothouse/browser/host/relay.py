"""Carries bytes between Chromium and a server."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, NamedTuple

from pilothouse.access.network import MARK_HEADER

END_OF_HEAD = b"\r\n\r\n"
LONGEST_HEAD = 256 * 1024
_HOP_HEADERS = (b"connection", b"proxy-connection", b"keep-alive", MARK_HEADER.encode())


class Stream(NamedTuple):
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter


async def splice(one: Stream, other: Stream) -> None:
    await _until_one_ends(_copy(one, other), _copy(other, one))


async def exchange(browser: Stream, server: Stream, head: bytes, *, mark: bool) -> None:
    """One request and its answer. Both sides are told to close, so no second request goes unchecked or unmarked."""
    lines = head.removesuffix(END_OF_HEAD).split(b"\r\n")
    is_upgrade = any(line.lower().startswith(b"upgrade:") for line in lines)
    added = [b"Connection: Upgrade" if is_upgrade else b"Connection: close"]
    if mark:
        added.append(f"{MARK_HEADER}: 1".encode())
    server.writer.write(_head(lines, added))
    await _until_one_ends(_copy(browser, server), _answer(server, browser))


async def _answer(server: Stream, browser: Stream) -> None:
    status = b"100"
    while status.startswith(b"1") and status != b"101":
        lines, size = [], 0
        while line := (await server.reader.readuntil()).rstrip(b"\r\n"):
            lines.append(line)
            if (size := size + len(line)) > LONGEST_HEAD:
                return
        status = b"".join(lines[:1]).partition(b" ")[2][:3]
        browser.writer.write(_head(lines, [b"Connection: Upgrade" if status == b"101" else b"Connection: close"]))
        await browser.writer.drain()
    await _copy(server, browser)


def _head(lines: list[bytes], added: list[bytes]) -> bytes:
    kept = [line for line in lines if line.partition(b":")[0].strip().lower() not in _HOP_HEADERS]
    return b"\r\n".join(kept + added) + END_OF_HEAD


async def _copy(source: Stream, target: Stream) -> None:
    while data := await source.reader.read(256 * 1024):
        target.writer.write(data)
        await target.writer.drain()


async def _until_one_ends(*directions: Coroutine[Any, Any, None]) -> None:
    tasks = [asyncio.create_task(direction) for direction in directions]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        with suppress(asyncio.CancelledError):
            await asyncio.gather(*tasks, return_exceptions=True)
