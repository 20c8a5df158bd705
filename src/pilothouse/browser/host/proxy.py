"""The HTTP proxy that carries all of one session's traffic, and connects only to addresses that the guard passed."""

import asyncio
import socket
import ssl
from contextlib import ExitStack, closing, suppress
from functools import cache
from urllib.parse import urlsplit

from pilothouse.access.network import DEFAULT_PORTS, AddressRefused, Guard, port_of
from pilothouse.browser.host.certificate import Certificate
from pilothouse.browser.host.relay import END_OF_HEAD, LONGEST_HEAD, Stream, exchange, splice

NOWHERE = "nowhere.invalid"
CONNECT_SECONDS = 10
MOST_PROBLEMS = 200
_TLS_HANDSHAKE = b"\x16"
_trusted = cache(ssl.create_default_context)


class Proxy:
    def __init__(self, guard: Guard, certificate: Certificate, tunnel_port: int | None = None) -> None:
        """With `tunnel_port`, the private host that the guard allows is reached through that port."""
        self._guard, self._certificate, self._tunnel_port = guard, certificate, tunnel_port
        self._problems: dict[tuple[str, int], str] = {}

    async def start(self) -> str:
        self._listener = await asyncio.start_server(self._serve, "127.0.0.1", 0, limit=LONGEST_HEAD)
        return f"http://127.0.0.1:{self._listener.sockets[0].getsockname()[1]}"

    def stop(self) -> None:
        self._listener.close()

    def problem_with(self, url: str) -> str | None:
        """Why the last connection to that address's host was not made."""
        parts = urlsplit(url)
        return self._problems.get((parts.hostname or "", parts.port or DEFAULT_PORTS.get(parts.scheme, 0)))

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        endings = (OSError, EOFError, ValueError, asyncio.LimitOverrunError, asyncio.CancelledError)
        with closing(writer), suppress(*endings), ExitStack() as opened:
            line, _, headers = (await reader.readuntil(END_OF_HEAD)).partition(b"\r\n")
            method, target, version = line.decode("latin-1").split(" ")
            try:
                if method == "CONNECT":
                    await self._tunnel(Stream(reader, writer), target, opened)
                    return
                url = urlsplit(target)
                host, port = url.hostname or "", port_of(url.scheme, url.port)
                server = await self._connect(host, port, opened)
            except AddressRefused as refusal:
                writer.write(_refusal(str(refusal)))
                return
            head = f"{method} /{target.split('/', 3)[-1]} {version}\r\n".encode("latin-1") + headers
            await exchange(Stream(reader, writer), server, head, mark=self._guard.allows_privately(host, port))

    async def _tunnel(self, browser: Stream, authority: str, opened: ExitStack) -> None:
        url = urlsplit(f"//{authority}")
        host, port = url.hostname or "", port_of("https", url.port)
        server = await self._connect(host, port, opened)
        browser.writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        if not self._guard.allows_privately(host, port):
            await splice(browser, server)
            return
        # Only HTTP may go to a private host, as nothing else can carry the mark. A plain WebSocket comes this way too.
        start = await browser.reader.readexactly(1)
        if start == _TLS_HANDSHAKE:
            try:
                await server.writer.start_tls(_trusted(), server_hostname=host)
            except ssl.SSLError as error:
                self._note(host, port, f"{host} has no certificate that this machine trusts ({error.reason}).")
                return
            await self._inside_tls(browser, server, opened)
        else:
            await exchange(browser, server, start + await browser.reader.readuntil(END_OF_HEAD), mark=True)

    async def _inside_tls(self, browser: Stream, server: Stream, opened: ExitStack) -> None:
        # A stream cannot take back the byte that was read, so the handshake is replayed through a socket pair.
        outer, inner = socket.socketpair()
        encrypted = Stream(*await asyncio.open_connection(sock=outer))
        opened.callback(encrypted.writer.close)
        encrypted.writer.write(_TLS_HANDSHAKE)
        carrying = asyncio.create_task(splice(browser, encrypted))
        opened.callback(carrying.cancel)
        loop, reader = asyncio.get_running_loop(), asyncio.StreamReader(LONGEST_HEAD)
        transport, stream = await loop.connect_accepted_socket(
            lambda: asyncio.StreamReaderProtocol(reader), inner, ssl=self._certificate.context
        )
        with closing(asyncio.StreamWriter(transport, stream, reader, loop)) as writer:
            await exchange(Stream(reader, writer), server, await reader.readuntil(END_OF_HEAD), mark=True)
        await carrying

    async def _connect(self, host: str, port: int, opened: ExitStack) -> Stream:
        if host == NOWHERE:
            raise AddressRefused(f"The host {host} was not found.")
        tunnel_port = self._tunnel_port if self._guard.allows_privately(host, port) else None
        try:
            for address in await self._guard.addresses_of(host, port):
                with suppress(OSError):
                    async with asyncio.timeout(CONNECT_SECONDS):
                        ends = await asyncio.open_connection(address, tunnel_port or port, limit=LONGEST_HEAD)
                    server = Stream(*ends)
                    opened.callback(server.writer.close)
                    self._problems.pop((host, port), None)
                    return server
            raise OSError(f"{host} does not answer on port {port}.")
        except (AddressRefused, OSError) as error:
            self._note(host, port, str(error))
            raise AddressRefused(str(error)) from None

    def _note(self, host: str, port: int, problem: str) -> None:
        if len(self._problems) >= MOST_PROBLEMS:
            del self._problems[next(iter(self._problems))]
        self._problems[host, port] = problem


def _refusal(message: str) -> bytes:
    headers = "Content-Type: text/plain; charset=utf-8\r\nX-Content-Type-Options: nosniff\r\nConnection: close"
    return f"HTTP/1.1 502 Bad Gateway\r\n{headers}\r\n\r\n{message}".encode()
